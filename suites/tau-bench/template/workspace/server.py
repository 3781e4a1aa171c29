"""Serves a tau-bench domain's tools as an MCP server over stdio."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from tau_domain import CHANGES_FILE, Domain

METHOD_NOT_FOUND = -32601


def save(domain: Domain) -> None:
    Path(CHANGES_FILE).write_text(json.dumps(domain.changes(), indent=1) + "\n")


def answer(domain: Domain, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "tau-bench", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        }
    if method == "tools/list":
        functions = [tool.get_info()["function"] for tool in domain.tools.values()]
        tools = [
            {"name": each["name"], "description": each["description"], "inputSchema": each["parameters"]}
            for each in functions
        ]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        text = domain.call(params["name"], params.get("arguments", {}))
        save(domain)
        return {"result": {"content": [{"type": "text", "text": text}]}}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": METHOD_NOT_FOUND, "message": f"no method {method}"}}


def main() -> None:
    domain = Domain()
    save(domain)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            reply = answer(domain, request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
