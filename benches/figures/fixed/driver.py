"""A driver that every release of the Python SDK since 0.1.64 can run.

With `py` it keeps a `ClaudeSDKClient`. With `py-query` it calls `query()` for each prompt, with a hook.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from typing import Any

import anyio
import claude_agent_sdk as sdk

blocks: list[dict[str, Any]] = []
session: dict[str, str] = {}


def show(line: sdk.Message) -> None:
    if isinstance(line, sdk.ResultMessage):
        session["id"] = line.session_id
    if not isinstance(line, sdk.AssistantMessage | sdk.UserMessage) or line.parent_tool_use_id:
        return
    for part in line.content:
        if isinstance(part, sdk.TextBlock) and isinstance(line, sdk.AssistantMessage):
            blocks.append({"kind": "text", "text": part.text})
        elif hasattr(part, "input"):
            blocks.append({"kind": "tool", "id": getattr(part, "id", "")})
        elif hasattr(part, "tool_use_id"):
            next((call for call in blocks if call.get("id") == part.tool_use_id), {})["result"] = "done"


def tell(error: Exception) -> None:
    blocks.append({"kind": "note", "text": str(error)})


async def read(lines: AsyncIterator[sdk.Message]) -> None:
    try:
        async for line in lines:
            show(line)
    except Exception as error:  # noqa: BLE001
        tell(error)


async def hook(_: sdk.HookInput, __: str | None, ___: sdk.HookContext) -> sdk.HookJSONOutput:
    return {}


async def main() -> None:
    is_query = sys.argv[1] == "py-query"
    client, options, readers = sdk.ClaudeSDKClient(), sdk.ClaudeAgentOptions(), []
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        try:
            match action := json.loads(line):
                case {"type": "hello"}:
                    can = [] if is_query else ["interrupt", "resume"]
                    print(json.dumps({"version": 1, "shows": ["text", "tools"], "can": can}), flush=True)
                case {"type": "open", "cli": cli, "cwd": cwd} if is_query:
                    matchers = [sdk.HookMatcher(hooks=[hook])]
                    options = sdk.ClaudeAgentOptions(
                        cli_path=cli, cwd=cwd, hooks={"PreToolUse": matchers, "Stop": matchers}
                    )
                case {"type": "open", "cli": cli, "cwd": cwd}:
                    await client.disconnect()
                    resume = session.get("id") if action.get("resume") else None
                    client = sdk.ClaudeSDKClient(sdk.ClaudeAgentOptions(cli_path=cli, cwd=cwd, resume=resume))
                    await client.connect()
                    readers.append(asyncio.create_task(read(client.receive_messages())))
                case {"type": "prompt", "text": text} if is_query:
                    options.resume = session.get("id")
                    readers.append(asyncio.create_task(read(sdk.query(prompt=text, options=options))))
                case {"type": "prompt", "text": text}:
                    await client.query(text)
                case {"type": "interrupt"}:
                    await client.interrupt()
                case {"type": "view", "id": view_id}:
                    print(json.dumps({"id": view_id, "view": {"blocks": blocks}}), flush=True)
        except Exception as error:  # noqa: BLE001
            tell(error)
    # An app gives itself only so long to end.
    with anyio.move_on_after(2):
        await client.disconnect()


asyncio.run(main())
