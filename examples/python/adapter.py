"""Connects the client to conform:  conform replay captures --adapter 'python3 examples/python/adapter.py'"""

import json
import sys

from client import Client

SHOWS = ["prompts", "text", "streaming", "thinking", "thinking-tokens", "tools", "subagents"]
SHOWS += ["compacting", "state", "permissions", "outcome", "cost", "session", "tasks", "structured-output"]
SHOWS += ["tool-details", "error", "context", "mode", "model", "images"]


def view(client: Client, judged: int) -> dict[str, object]:
    return {
        "state": "waiting-permission" if client.permissions else "streaming" if client.busy else "ready",
        "compacting": client.compacting,
        "permissions": list(client.permissions),
        "blocks": [vars(block) | {"foldout": block.foldout} for block in client.blocks[judged:]],
        "outcome": client.outcome,
        "cost_usd": client.cost,
        "session_id": client.session_id,
        "tasks": sorted(client.tasks),
        "structured_output": client.structured_output,
        "error": client.error,
        "context_tokens": client.context_tokens,
        "permission_mode": client.mode,
        "model": client.model,
    }


client, judged = Client(), 0
for line in sys.stdin.buffer:
    event = json.loads(line)
    match event["type"]:
        case "hello":
            print(json.dumps({"version": 1, "shows": SHOWS}), flush=True)
        case "view":
            print(json.dumps({"id": event["id"], "view": view(client, judged)}), flush=True)
        case "reset" | "switch":
            client, judged = Client(), 0
        case "forget":
            judged = len(client.blocks)
        case "sent":
            client.sent(event["line"])
        case "received":
            client.received(event["line"])
        case "start" | "exit" | "shutdown":
            client.process_ended()
        case "silence":
            client.give_up_waiting()
        case "reload":
            client = Client.load(client.save())
