"""Types for graders written in Python. A grader can always import this module: it is beside the host."""

from __future__ import annotations

from typing import Any, Literal, TypedDict, Union


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str


class ToolCall(TypedDict):
    name: str
    #: Parsed JSON, or the text where the model sent something else.
    arguments: Any
    result: str


class Trial(dict[str, Any]):
    """What a grader is given. `trial.answer` and `trial["answer"]` are the same."""

    #: The final answer without its reasoning, or the part that the check's `select` names.
    answer: str
    reasoning: str
    #: The user's last message.
    prompt: str
    #: The dataset's row, or {}.
    row: dict[str, Any]
    messages: list[Message]
    tool_calls: list[ToolCall]
    #: What a service gave beside its answer, such as the passages that it retrieved, or None.
    context: Any
    #: The check's `config`, or {}.
    config: dict[str, Any]

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.__dict__ = self


Grade = TypedDict(
    "Grade", {"score": float, "pass": bool, "reason": str, "metrics": dict[str, float]}, total=False
)

#: What a grader returns. A score is from 0 to 1.
GraderResult = Union[bool, float, Grade]
