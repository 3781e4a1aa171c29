"""Makes an evalq suite of each domain in your copy of sierra-research/tau-bench. It runs none of its code."""

from __future__ import annotations

import argparse
import ast
import json
import shutil
from pathlib import Path
from typing import Any

TEMPLATE = Path(__file__).parent / "template"
NOT_COPIED = shutil.ignore_patterns("__pycache__")


def value_of(node: ast.expr) -> Any:
    """A literal, in which a call such as Task(...) stands for its keyword arguments."""
    if isinstance(node, ast.Call):
        return {keyword.arg: value_of(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.List):
        return [value_of(item) for item in node.elts]
    return ast.literal_eval(node)


def read_rows(tasks_file: Path) -> list[dict[str, Any]]:
    statements = ast.parse(tasks_file.read_bytes()).body
    tasks = next(value_of(node.value) for node in statements if isinstance(node, ast.Assign))
    return [
        {
            "task": number,
            "instruction": task["instruction"],
            "steps": [
                {"tool": action["name"], "args": action["kwargs"]}
                for action in task["actions"]
                if action["name"] != "respond"
            ],
            "outputs": task["outputs"],
            "answer": " ".join(["Done.", *task["outputs"]]),
        }
        for number, task in enumerate(tasks)
    ]


def write_suite(domain: Path, out: Path) -> None:
    rows = read_rows(domain / "tasks_test.py")
    shutil.copytree(TEMPLATE, out, ignore=NOT_COPIED)
    (out / "suite.yaml").rename(out / f"tau-{domain.name}.yaml")
    (out / "tasks.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    shutil.copyfile(domain / "wiki.md", out / "policy.md")
    # Without the __init__.py of the packages above them, the tools need only the standard library.
    envs = out / "workspace/tau_bench/envs"
    for part in ("tools", "data"):
        shutil.copytree(domain / part, envs / "domain" / part, ignore=NOT_COPIED)
    shutil.copyfile(domain.parent / "tool.py", envs / "tool.py")
    print(f"{out}: {len(rows)} tasks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="your copy of tau-bench")
    parser.add_argument("out", type=Path, help="where to write a directory for each domain")
    arguments = parser.parse_args()
    domains = sorted(path.parent for path in arguments.repository.glob("tau_bench/envs/*/tasks_test.py"))
    if not domains:
        parser.error(
            f"{arguments.repository} has no tau_bench/envs/*/tasks_test.py; name the repository's root"
        )
    for domain in domains:
        if (arguments.out / domain.name).exists():
            parser.error(f"{arguments.out / domain.name} exists; remove it, or name another directory")
    for domain in domains:
        write_suite(domain, arguments.out / domain.name)


if __name__ == "__main__":
    main()
