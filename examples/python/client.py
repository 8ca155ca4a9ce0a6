"""A small client of the stream-json protocol: its state, with no I/O and no knowledge of conform."""

import json
from dataclasses import asdict, dataclass
from typing import Any

Json = dict[str, Any]
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@dataclass(eq=False)
class Block:
    kind: str
    text: str = ""
    parent: str | None = None
    tokens: int = 0
    redacted: bool = False
    id: str = ""
    result: str | None = None
    name: str = ""
    input: object = None
    failed: bool = False
    images: int = 0

    @property
    def foldout(self) -> bool:
        return self.kind == "thinking" and bool(self.text.strip())


def listed(content: object) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": str(content or "")}]


def parts_of(message: Json) -> list[Json]:
    return listed(message["message"]["content"])


def text_of(parts: list[Json]) -> str:
    return "\n".join(part["text"] for part in parts if part["type"] == "text")


def images_in(parts: list[Json]) -> int:
    return sum(part["type"] in ("image", "document") for part in parts)


class Client:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.busy = False
        self.compacting = False
        # The call that each waiting permission request is about.
        self.permissions: dict[str, str] = {}
        # The main agent's blocks that have been streamed and not finalized, and their message.
        self.drafts: list[Block] = []
        self.message_id: str | None = None
        self.outcome: str | None = None
        self.cost = 0.0
        self.session_id: str | None = None
        self.tasks: set[str] = set()
        self.structured_output: object = None
        self.error: str | None = None
        self.context_tokens = 0
        self.mode: str | None = None
        self.model: str | None = None

    def sent(self, line: str) -> None:
        message = json.loads(line)
        if message["type"] == "user":
            text = text_of(parts_of(message))
            self.add(Block("prompt", text, images=images_in(parts_of(message))))
            self.busy = True
            self.compacting |= text.split()[:1] == ["/compact"] and not message.get("client_composed")
        elif message["type"] == "control_response":
            self.permissions.pop(message["response"]["request_id"], None)

    def received(self, line: str) -> None:
        message = json.loads(line)
        parent = message.get("parent_tool_use_id")
        match message["type"]:
            case "stream_event" if parent is None:
                self.stream(message["event"])
            case "assistant":
                self.assistant(message, parent)
            case "user":
                for part in parts_of(message):
                    if part["type"] == "tool_result":
                        self.tool_result(part)
            case "system":
                self.system(message)
            case "control_request" if message["request"]["subtype"] == "can_use_tool":
                self.permissions[message["request_id"]] = message["request"].get("tool_use_id", "")
            case "control_cancel_request":
                self.permissions.pop(message["request_id"], None)
            case "result":
                self.result(message)

    def add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def draft(self, kind: str) -> Block:
        if not self.drafts or self.drafts[-1].kind != kind:
            self.drafts.append(self.add(Block(kind)))
        return self.drafts[-1]

    def enter_message(self, message_id: str | None) -> None:
        self.busy = True
        if self.message_id not in (None, message_id):
            # Another message follows blocks that were never finalized: they were a failed attempt.
            self.blocks = [block for block in self.blocks if block not in self.drafts]
            self.drafts = []
        self.message_id = message_id

    def stream(self, event: Json) -> None:
        if event["type"] == "message_start":
            self.enter_message(event["message"]["id"])
        elif event["type"] == "content_block_start" and event["content_block"]["type"] in ("text", "thinking"):
            self.drafts.append(self.add(Block(event["content_block"]["type"])))
        elif event["type"] == "content_block_delta":
            kind = event["delta"]["type"].removesuffix("_delta")
            if kind in ("text", "thinking"):
                self.draft(kind).text += event["delta"][kind]

    def assistant(self, message: Json, parent: str | None) -> None:
        if parent is None:
            self.enter_message(message["message"].get("id"))
            if message["message"].get("model") != "<synthetic>":
                usage = message["message"].get("usage") or {}
                self.context_tokens = sum(usage.get(key) or 0 for key in INPUT_TOKENS)
        for part in parts_of(message):
            if part["type"] in ("text", "thinking"):
                self.finalize(part["type"], part[part["type"]], parent)
            elif part["type"] == "redacted_thinking":
                self.add(Block("thinking", parent=parent, redacted=True))
            elif part["type"] in ("tool_use", "server_tool_use", "mcp_tool_use"):
                self.add(Block("tool", part["name"], parent, id=part["id"], name=part["name"], input=part.get("input")))
            elif "tool_use_id" in part:
                self.tool_result(part)  # The API ran this tool itself.

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        drafts = [draft for draft in self.drafts if draft.kind == kind and parent is None]
        # A text block that stayed blank gets no line of its own.
        draft = min(drafts, key=lambda draft: kind == "text" and not draft.text.strip(), default=None)
        if draft is None:
            self.add(Block(kind, text, parent))
        else:
            self.drafts.remove(draft)
            draft.text = text or draft.text

    def tool_result(self, part: Json) -> None:
        call = part["tool_use_id"]
        self.permissions = {request: about for request, about in self.permissions.items() if about != call}
        for block in self.blocks:
            if block.id == call:
                content = part.get("content")
                block.result, block.images = text_of(listed(content)), images_in(listed(content))
                block.failed = bool(part.get("is_error")) or (isinstance(content, dict) and "error_code" in content)

    def system(self, message: Json) -> None:
        match message["subtype"]:
            case "init":
                self.busy, self.session_id = True, message["session_id"]
                self.mode, self.model = message.get("permissionMode"), message.get("model")
            case "task_started":
                self.tasks.add(message["task_id"])
            case "task_notification":
                self.tasks.discard(message["task_id"])
            case "task_updated" if message["patch"].get("status") in ("completed", "failed", "killed"):
                self.tasks.discard(message["task_id"])
            case "status" if "permissionMode" in message:
                self.mode = message["permissionMode"]  # It has a null status too, and compaction goes on.
            case "status" if message.get("status") in ("compacting", None):
                self.compacting = message.get("status") == "compacting"
            case "compact_boundary":
                self.compacting = False
            case "thinking_tokens":
                if not self.drafts:
                    # Without partial messages, this is the first sign of a message whose id is yet to come.
                    self.message_id = None
                self.draft("thinking").tokens = message["estimated_tokens"]

    def result(self, message: Json) -> None:
        if (message.get("terminal_reason") or "").startswith("aborted"):
            self.outcome = "interrupted"
        else:
            self.outcome = "error" if message["is_error"] or message["subtype"] != "success" else "success"
        reasons = "\n".join(message.get("errors") or [message.get("result") or message["subtype"]])
        self.error = reasons if self.outcome == "error" else None
        self.cost = message["total_cost_usd"]  # It is a running total.
        self.structured_output = message.get("structured_output")
        self.end_turn()

    def give_up_waiting(self) -> None:
        if not self.permissions:
            self.busy = self.compacting = False

    def end_turn(self) -> None:
        self.busy = self.compacting = False
        self.permissions, self.drafts, self.message_id = {}, [], None

    def process_ended(self) -> None:
        self.end_turn()
        self.tasks.clear()

    def save(self) -> str:
        return json.dumps([asdict(block) for block in self.blocks])

    @staticmethod
    def load(saved: str) -> "Client":
        client = Client()
        client.blocks = [Block(**fields) for fields in json.loads(saved)]
        return client
