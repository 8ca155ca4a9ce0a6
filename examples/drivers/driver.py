"""A driver for the official Python SDK: conform test --cli npm:2.1.358 --driver 'python3 driver.py'"""

import asyncio
import base64
import dataclasses
import json
import mimetypes
import sys
from collections.abc import AsyncIterator, Awaitable
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk

SHOWS = ["prompts", "text", "streaming", "thinking", "thinking-tokens", "tools", "tool-details", "images", "subagents"]
SHOWS += ["permissions", "state", "compacting", "outcome", "error", "context", "cost", "mode", "model", "session"]
SHOWS += ["tasks", "structured-output"]
LACKS = ["early-compacting"]
CAN = ["answer", "always-allow", "attach", "interrupt", "resume", "set-mode", "set-model"]
OPTIONS = ["model", "thinking", "system_prompt", "subagent_models"]
# How many seconds the CLI may take to stop a turn.
STOP_SECONDS = 10
blocks: list[dict[str, Any]] = []
# The text and thinking that have been streamed and not finalized, and their message.
drafts: list[dict[str, Any]] = []
streaming_id: str | None = None
view: dict[str, Any] = {"state": "starting", "blocks": blocks}
asking: dict[str, asyncio.Future[dict[str, Any]]] = {}
tasks: set[str] = set()


async def can_use_tool(_: str, tool_input: dict[str, Any], context: sdk.ToolPermissionContext) -> sdk.PermissionResult:
    call = context.tool_use_id or ""
    try:
        decision = await asking.setdefault(call, asyncio.Future())
    finally:
        asking.pop(call, None)
    if not decision["allow"]:
        return sdk.PermissionResultDeny(message=decision.get("message", "Denied."))
    answers = {"answers": decision["answers"]} if "answers" in decision else {}
    updates = context.suggestions if decision.get("always") else None
    return sdk.PermissionResultAllow(updated_input=tool_input | answers, updated_permissions=updates)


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
    match event:
        case {"type": "message_start"}:
            enter_message(event["message"]["id"])
        case {"content_block": {"type": "text" | "thinking" as kind}}:
            drafts.append({"kind": kind, "text": ""})
            blocks.append(drafts[-1])
        # The SDK's messages lack redacted thinking, and the results of most tools that the API runs.
        case {"content_block": {"type": "redacted_thinking"}}:
            blocks.append({"kind": "thinking", "redacted": True})
        case {"content_block": {"tool_use_id": call_id} as part}:
            show_result(call_id, part.get("content"), part.get("is_error"))
        case {"delta": {"text": text} | {"thinking": text}} if drafts:
            drafts[-1]["text"] += text


def finalize(kind: str, text: str, parent: str | None) -> None:
    at = next((at for at, draft in enumerate(drafts) if draft["kind"] == kind and not parent), None)
    if at is None:
        blocks.append({"kind": kind, "text": text, "parent": parent})
    else:
        draft = drafts.pop(at)
        draft["text"] = text or draft["text"]


def show_assistant(line: sdk.AssistantMessage) -> None:
    parent = line.parent_tool_use_id
    if not parent:
        enter_message(line.message_id)
    if not parent and line.model != "<synthetic>":
        view["context_tokens"] = sum(n or 0 for key, n in (line.usage or {}).items() if key.endswith("input_tokens"))
    for part in line.content:
        if isinstance(part, sdk.TextBlock):
            finalize("text", part.text, parent)
        elif isinstance(part, sdk.ThinkingBlock):
            finalize("thinking", part.thinking, parent)
        elif isinstance(part, sdk.ToolUseBlock | sdk.ServerToolUseBlock):
            call = {"kind": "tool", "id": part.id, "text": part.name, "name": part.name, "input": part.input}
            blocks.append(call | {"parent": parent})


def show_system(data: dict[str, Any]) -> None:
    match data:
        case {"subtype": "init"}:
            view.update(state="streaming", model=data["model"], permission_mode=data["permissionMode"])
        # A change of mode has a null status too, and compaction goes on.
        case {"subtype": "status", "permissionMode": mode}:
            view["permission_mode"] = mode
        case {"subtype": "status", "status": "compacting" | None} | {"subtype": "compact_boundary"}:
            view["compacting"] = data.get("status") == "compacting"
        case {"subtype": "thinking_tokens"} if drafts:
            drafts[-1]["tokens"] = data["estimated_tokens"]
        case {"subtype": "task_started"}:
            tasks.add(data["task_id"])
        case {"subtype": "task_notification"} | {"patch": {"status": "completed" | "failed" | "killed"}}:
            tasks.discard(data["task_id"])


def settings_for(cli: str, cwd: str, options: dict[str, Any]) -> sdk.ClaudeAgentOptions:
    settings = sdk.ClaudeAgentOptions(cli_path=cli, cwd=cwd, can_use_tool=can_use_tool, model=options.get("model"))
    settings.include_partial_messages = True
    # The default of 1 MiB ends the session at the first large image or file.
    settings.max_buffer_size = 1 << 28
    if "thinking" in options:
        settings.thinking = {"type": "adaptive", "display": options["thinking"]}
    if "system_prompt" in options:
        settings.system_prompt = {"type": "preset", "preset": "claude_code", "append": options["system_prompt"]}
    # The CLI takes no agent that lacks a description or a prompt.
    settings.agents = {
        name: sdk.AgentDefinition("Does what it is asked.", "Do the task, and report briefly.", model=model)
        for name, model in options.get("subagent_models", {}).items()
    }
    return settings


async def message(text: str, attachments: list[str]) -> AsyncIterator[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for path in attachments:
        media_type, data = mimetypes.guess_type(path)[0], base64.b64encode(Path(path).read_bytes()).decode()
        kind = "document" if media_type == "application/pdf" else "image"
        parts.append({"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}})
    content = [*parts, {"type": "text", "text": text}] if parts else text
    yield {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None}


class Session:
    """One conversation, over as many CLI processes as it takes."""

    def __init__(self) -> None:
        self.settings = sdk.ClaudeAgentOptions()
        self.client = sdk.ClaudeSDKClient()
        self.reading: asyncio.Task[None] | None = None
        self.requests: list[asyncio.Future[None]] = []
        self.stop_timer: asyncio.TimerHandle | None = None
        self.id: str | None = None
        self.is_in_turn = self.has_text = False

    def end_turn(self, state: str, error: str | None, outcome: str = "error") -> None:
        view.update(state=state, error=error, outcome=outcome, compacting=False)
        drafts.clear()
        self.is_in_turn = self.has_text = False
        if self.stop_timer:
            self.stop_timer.cancel()

    def show(self, line: sdk.Message) -> None:
        match line:
            case sdk.StreamEvent(parent_tool_use_id=None):
                stream(line.event)
            case sdk.AssistantMessage(parent_tool_use_id=parent):
                self.has_text |= not parent and any(isinstance(part, sdk.TextBlock) for part in line.content)
                show_assistant(line)
            case sdk.UserMessage(content=list(parts)):
                for part in (part for part in parts if isinstance(part, sdk.ToolResultBlock)):
                    show_result(part.tool_use_id, part.content, part.is_error)
            case sdk.SystemMessage(subtype="session_state_changed", data={"state": "idle"}) if self.is_in_turn:
                self.end_turn("ready", "The turn ended with no result.")
            case sdk.SystemMessage(data=data):
                show_system(data)
                if line.subtype == "init":
                    self.id, self.is_in_turn = data["session_id"], True
            case sdk.ResultMessage():
                self.show_end(line)

    def show_end(self, line: sdk.ResultMessage) -> None:
        if line.result and not line.is_error and not self.has_text:
            blocks.append({"kind": "text", "text": line.result})
        # The cost is a running total.
        view.update(cost_usd=line.total_cost_usd, structured_output=line.structured_output)
        if (line.terminal_reason or "").startswith("aborted"):
            self.end_turn("ready", None, "interrupted")
        elif line.is_error:
            self.end_turn("ready", "\n".join(line.errors or [line.result or line.subtype]))
        else:
            self.end_turn("ready", None, "success")

    def fail(self, error: object) -> None:
        self.end_turn("errored", str(error))
        asking.clear()
        tasks.clear()
        if self.reading:
            self.reading.cancel()

    async def read(self) -> None:
        try:
            async for line in self.client.receive_messages():
                self.show(line)
        except sdk.ClaudeSDKError as error:
            self.fail(error)

    async def start(self) -> None:
        await self.end()
        self.client = sdk.ClaudeSDKClient(dataclasses.replace(self.settings, resume=self.id))
        await self.client.connect()
        self.reading = asyncio.create_task(self.read())

    async def end(self) -> None:
        """The SDK closes stdin, and if that is not enough goes on to SIGTERM and SIGKILL."""
        if self.reading:
            self.reading.cancel()
        await self.client.disconnect()
        tasks.clear()

    def request(self, answer: Awaitable[object], **change: Any) -> None:
        """Does not wait, since a CLI that is wedged answers nothing. `change` is for later processes."""

        async def follow() -> None:
            try:
                await answer
                self.settings = dataclasses.replace(self.settings, **change)
            except Exception as error:  # noqa: BLE001
                blocks.append({"kind": "note", "text": str(error)})

        self.requests.append(asyncio.create_task(follow()))

    async def act(self, action: dict[str, Any]) -> None:
        match action:
            case {"type": "hello"}:
                greeting = {"version": 1, "shows": SHOWS, "lacks": LACKS, "can": CAN, "options": OPTIONS}
                print(json.dumps(greeting), flush=True)
            case {"type": "open", "cli": cli, "cwd": cwd}:
                self.settings = settings_for(cli, cwd, action.get("options", {}))
                await self.start()
            case {"type": "prompt", "text": text}:
                attachments = action.get("attachments", [])
                blocks.append({"kind": "prompt", "text": text, "images": len(attachments)})
                view["state"] = "streaming"
                if not self.reading or self.reading.done():
                    await self.start()
                await self.client.query(message(text, attachments))
            case {"type": "answer", "call": call}:
                asking[call].set_result(action)
            case {"type": "set-model", "model": model}:
                self.request(self.client.set_model(model), model=model)
            case {"type": "set-mode", "mode": mode}:
                self.request(self.client.set_permission_mode(mode), permission_mode=mode)
            case {"type": "interrupt"} if view["state"] == "streaming":
                self.request(self.client.interrupt())
                self.stop_timer = asyncio.get_running_loop().call_later(STOP_SECONDS, self.fail, "The CLI hangs.")
            case {"type": "view", "id": view_id}:
                more = {"permissions": list(asking), "tasks": sorted(tasks), "session_id": self.id}
                print(json.dumps({"id": view_id, "view": view | more}), flush=True)


async def main() -> None:
    session = Session()
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        try:
            await session.act(json.loads(line))
        except sdk.ClaudeSDKError as error:
            session.fail(error)
    await session.end()


asyncio.run(main())
