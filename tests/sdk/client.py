"""A session with a hook, a permission prompt and an in-process tool.

Usage: client.py CLI. It prints all that the client saw, as JSON.
"""

import asyncio
import json
import sys
from typing import Any

import claude_agent_sdk as sdk

calls: list[str] = []


@sdk.tool("area", "The area of a rectangle", {"width": int, "height": int})
async def area(sides: dict[str, int]) -> dict[str, Any]:
    calls.append(f"tool {sides['width']}x{sides['height']}")
    text = str(sides["width"] * sides["height"])
    return {"content": [{"type": "text", "text": text}]}


async def before_tool(event: sdk.HookInput, _call: str | None, _context: sdk.HookContext) -> sdk.HookJSONOutput:
    calls.append(f"hook {event.get('tool_name')}")
    return {}


async def permit(name: str, _input: dict[str, Any], _context: sdk.ToolPermissionContext) -> sdk.PermissionResult:
    calls.append(f"permission {name}")
    return sdk.PermissionResultAllow()


async def main(cli: str) -> None:
    options = sdk.ClaudeAgentOptions(
        cli_path=cli,
        permission_mode="default",
        include_partial_messages=True,
        mcp_servers={"ruler": sdk.create_sdk_mcp_server("ruler", tools=[area])},
        hooks={"PreToolUse": [sdk.HookMatcher(hooks=[before_tool])]},
        can_use_tool=permit,
    )
    messages: list[str] = []
    async with sdk.ClaudeSDKClient(options) as client:
        for prompt in ["How large is the room?", "Thanks."]:
            await client.query(prompt)
            messages += [repr(message) async for message in client.receive_response()]
    print(json.dumps({"calls": calls, "messages": messages}))


asyncio.run(main(sys.argv[1]))
