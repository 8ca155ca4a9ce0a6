"""A driver for the official Python SDK: conform test --cli npm:2.1.358 --driver 'python3 driver.py'"""

import asyncio
import json
import sys
from typing import Any

import claude_agent_sdk as sdk

blocks: list[dict[str, str]] = []
asking: dict[str, asyncio.Future[dict[str, Any]]] = {}


async def can_use_tool(_: str, tool_input: dict[str, Any], context: sdk.ToolPermissionContext) -> sdk.PermissionResult:
    call = context.tool_use_id or ""
    try:
        decision = await asking.setdefault(call, asyncio.Future())
    finally:
        del asking[call]
    if not decision["allow"]:
        return sdk.PermissionResultDeny(message=decision.get("message", "Denied."))
    answers = {"answers": decision["answers"]} if "answers" in decision else {}
    return sdk.PermissionResultAllow(updated_input=tool_input | answers)


async def show(client: sdk.ClaudeSDKClient) -> None:
    async for line in client.receive_messages():
        if isinstance(line, sdk.AssistantMessage | sdk.UserMessage) and not line.parent_tool_use_id:
            for part in line.content:
                if isinstance(part, sdk.TextBlock) and isinstance(line, sdk.AssistantMessage):
                    blocks.append({"kind": "text", "text": part.text})
                elif isinstance(part, sdk.ToolUseBlock):
                    blocks.append({"kind": "tool", "id": part.id, "text": part.name})
                elif isinstance(part, sdk.ToolResultBlock):
                    next((call for call in blocks if call.get("id") == part.tool_use_id), {})["result"] = "done"


async def main() -> None:
    client, readers = sdk.ClaudeSDKClient(), []
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        match json.loads(line):
            case {"type": "hello"}:
                shows = ["text", "tools", "permissions"]
                print(json.dumps({"version": 1, "shows": shows, "can": ["answer", "interrupt"]}), flush=True)
            case {"type": "open", "cli": cli, "cwd": cwd}:
                client = sdk.ClaudeSDKClient(sdk.ClaudeAgentOptions(cli_path=cli, cwd=cwd, can_use_tool=can_use_tool))
                await client.connect()
                readers.append(asyncio.create_task(show(client)))
            case {"type": "prompt", "text": text}:
                await client.query(text)
            case {"type": "answer", "call": call} as decision:
                asking[call].set_result(decision)
            case {"type": "interrupt"}:
                await client.interrupt()
            case {"type": "view", "id": view_id}:
                print(json.dumps({"id": view_id, "view": {"blocks": blocks, "permissions": list(asking)}}), flush=True)
    await client.disconnect()


asyncio.run(main())
