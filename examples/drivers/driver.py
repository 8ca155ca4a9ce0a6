"""A driver for the official Python SDK: conform test --cli npm:2.1.358 --driver 'python3 driver.py'"""

import asyncio
import json
import sys
from typing import Any

import claude_agent_sdk as sdk

SHOWS = ["prompts", "text", "streaming", "tools", "tool-details", "images", "permissions"]
SHOWS += ["state", "error", "context", "mode", "model"]
blocks: list[dict[str, Any]] = []
# The text that has been streamed and not finalized, and its message.
drafts: list[dict[str, Any]] = []
streaming_id: str | None = None
view: dict[str, Any] = {"state": "starting", "blocks": blocks}
asking: dict[str, asyncio.Future[dict[str, Any]]] = {}


async def can_use_tool(_: str, tool_input: dict[str, Any], context: sdk.ToolPermissionContext) -> sdk.PermissionResult:
    call = context.tool_use_id or ""
    try:
        decision = await asking.setdefault(call, asyncio.Future())
    finally:
        asking.pop(call, None)
    if not decision["allow"]:
        return sdk.PermissionResultDeny(message=decision.get("message", "Denied."))
    answers = {"answers": decision["answers"]} if "answers" in decision else {}
    return sdk.PermissionResultAllow(updated_input=tool_input | answers)


def show_result(call_id: str, content: Any, failed: bool | None) -> None:
    parts = content if isinstance(content, list) else [{"type": "text", "text": str(content or "")}]
    for call in (block for block in blocks if block.get("id") == call_id):
        call["result"] = "\n".join(part["text"] for part in parts if part["type"] == "text")
        call["images"] = sum(part["type"] in ("image", "document") for part in parts)
        call["failed"] = bool(failed) or (isinstance(content, dict) and "error_code" in content)


def enter_message(message_id: str | None) -> None:
    global streaming_id
    if message_id != streaming_id:
        # What another message streamed and never finalized was a failed attempt.
        blocks[:] = [block for block in blocks if all(block is not draft for draft in drafts)]
        drafts.clear()
    streaming_id = message_id


def stream(event: dict[str, Any]) -> None:
    part = event.get("content_block", {})
    if event["type"] == "message_start":
        enter_message(event["message"]["id"])
    elif part.get("type") == "text":
        drafts.append({"kind": "text", "text": ""})
        blocks.append(drafts[-1])
    elif "tool_use_id" in part:
        # The SDK leaves the results of most tools that the API runs out of its messages.
        show_result(part["tool_use_id"], part.get("content"), part.get("is_error"))
    elif event.get("delta", {}).get("type") == "text_delta" and drafts:
        drafts[-1]["text"] += event["delta"]["text"]


def finalize(line: sdk.AssistantMessage) -> None:
    enter_message(line.message_id)
    if line.model != "<synthetic>":
        view["context_tokens"] = sum(n or 0 for key, n in (line.usage or {}).items() if key.endswith("input_tokens"))
    for part in line.content:
        if isinstance(part, sdk.TextBlock) and drafts:
            drafts.pop(0)["text"] = part.text
        elif isinstance(part, sdk.TextBlock):
            blocks.append({"kind": "text", "text": part.text})
        elif isinstance(part, sdk.ToolUseBlock | sdk.ServerToolUseBlock):
            blocks.append({"kind": "tool", "id": part.id, "text": part.name, "name": part.name, "input": part.input})


async def show(client: sdk.ClaudeSDKClient) -> None:
    try:
        async for line in client.receive_messages():
            match line:
                case sdk.StreamEvent(parent_tool_use_id=None):
                    stream(line.event)
                case sdk.AssistantMessage(parent_tool_use_id=None):
                    finalize(line)
                case sdk.UserMessage(content=list(parts)):
                    for part in (part for part in parts if isinstance(part, sdk.ToolResultBlock)):
                        show_result(part.tool_use_id, part.content, part.is_error)
                case sdk.SystemMessage(subtype="init", data=data):
                    view.update(state="streaming", model=data["model"], permission_mode=data["permissionMode"])
                case sdk.SystemMessage(subtype="status", data={"permissionMode": mode}):
                    view["permission_mode"] = mode
                case sdk.ResultMessage():
                    failed = line.is_error and not (line.terminal_reason or "").startswith("aborted")
                    reason = "\n".join(line.errors or [line.result or line.subtype])
                    view.update(state="ready", error=reason if failed else None)
                    drafts.clear()
    except sdk.ClaudeSDKError as error:
        view.update(state="errored", error=str(error))
        asking.clear()


async def main() -> None:
    client, readers = sdk.ClaudeSDKClient(), []
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        match json.loads(line):
            case {"type": "hello"}:
                print(json.dumps({"version": 1, "shows": SHOWS, "can": ["answer", "interrupt"]}), flush=True)
            case {"type": "open", "cli": cli, "cwd": cwd}:
                options = sdk.ClaudeAgentOptions(cli_path=cli, cwd=cwd, can_use_tool=can_use_tool)
                options.include_partial_messages = True
                client = sdk.ClaudeSDKClient(options)
                await client.connect()
                readers.append(asyncio.create_task(show(client)))
            case {"type": "prompt", "text": text}:
                blocks.append({"kind": "prompt", "text": text})
                view["state"] = "streaming"
                await client.query(text)
            case {"type": "answer", "call": call} as decision:
                asking[call].set_result(decision)
            case {"type": "interrupt"}:
                await client.interrupt()
            case {"type": "view", "id": view_id}:
                print(json.dumps({"id": view_id, "view": view | {"permissions": list(asking)}}), flush=True)
    await client.disconnect()


asyncio.run(main())
