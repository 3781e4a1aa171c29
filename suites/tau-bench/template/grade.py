"""tau-bench's reward: the conversation ended, the data is right, and each output was said."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from evalq import Grade, Trial

# As in the suite's simulated_user.
STOP = "###STOP###"
TRANSFER = "transfer_to_human_agents"


def ran_out_of_turns(trial: Trial) -> bool:
    """The targets solution and nothing talk to nobody."""
    said = [message["content"] for message in trial.messages if message["role"] == "user"]
    return bool(said) and STOP not in said[-1] and all(call["name"] != TRANSFER for call in trial.tool_calls)


def wrong_records(trial: Trial) -> list[str]:
    sys.path.insert(0, os.getcwd())
    from tau_domain import CHANGES_FILE, Domain

    domain = Domain()
    for step in trial.row["steps"]:
        domain.call(step["tool"], step["args"])
    expected, actual = domain.changes(), json.loads(Path(CHANGES_FILE).read_text())
    # As text, since tau-bench tells 1 from 1.0.
    return [
        key
        for key in sorted({*expected, *actual})
        if json.dumps(expected.get(key, ""), sort_keys=True)
        != json.dumps(actual.get(key, ""), sort_keys=True)
    ]


def unsaid_outputs(trial: Trial) -> list[str]:
    """Text that goes with a tool call never reaches the user."""
    following = [message["role"] for message in trial.messages[1:]] + [None]
    replies = [
        message["content"].lower().replace(",", "")
        for message, role in zip(trial.messages, following)
        if message["role"] == "assistant" and role != "tool"
    ]
    return [
        output for output in trial.row["outputs"] if not any(output.lower() in reply for reply in replies)
    ]


def grade(trial: Trial) -> Grade:
    problems = ["the conversation did not end within its turns"] if ran_out_of_turns(trial) else []
    problems += [f"{key} is not as expected" for key in wrong_records(trial)]
    problems += [f"the user was never told {output}" for output in unsaid_outputs(trial)]
    return {"pass": not problems, "score": float(not problems), "reason": "; ".join(problems)}
