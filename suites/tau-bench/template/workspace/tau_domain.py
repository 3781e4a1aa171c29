"""A domain's tools over a fresh copy of its data."""

from __future__ import annotations

from importlib import import_module
from typing import Any

PACKAGE = "tau_bench.envs.domain"

#: The server keeps what its calls have changed here, and the grader reads it.
CHANGES_FILE = "changes.json"

Records = dict[str, dict[str, Any]]


class Domain:
    def __init__(self) -> None:
        load_data = import_module(f"{PACKAGE}.data").load_data
        self.original: Records = load_data()
        self.data: Records = load_data()
        tools = import_module(f"{PACKAGE}.tools").ALL_TOOLS
        self.tools: dict[str, Any] = {tool.get_info()["function"]["name"]: tool for tool in tools}

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        """As in tau-bench, an exception is a result like any other."""
        try:
            return str(self.tools[name].invoke(data=self.data, **arguments))
        except Exception as error:
            return f"Error: {error}"

    def changes(self) -> dict[str, Any]:
        """Each record that differs from the original, by table and key; None if it was removed."""
        return {
            f"{name}/{key}": table.get(key)
            for name, table in self.data.items()
            for key in sorted({*table, *self.original[name]})
            if table.get(key) != self.original[name].get(key)
        }
