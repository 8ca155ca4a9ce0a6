"""Bugs that were made up for this test, as mistakes that are easy to make."""

import json
import time

from base import Buggy, need
from client import Block, Json, parts_of


class StreamedTextWins(Buggy):
    """Keeps streamed text though a hook has replaced it in the final block."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        streamed = next((draft.text for draft in self.drafts if draft.kind == kind == "text" and not parent), "")
        super().finalize(kind, streamed or text, parent)


class EmptyFinalThinkingWins(Buggy):
    """Replaces streamed thinking with a final block that is empty."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        for draft in self.drafts[:1] if parent is None else []:
            draft.text = ""
        super().finalize(kind, text, parent)


class AppendsFinalText(Buggy):
    """Shows the deltas, and then the final block too."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        self.drafts = [draft for draft in self.drafts if draft.kind != "text"]
        super().finalize(kind, text, parent)


class KeepsAbandonedText(Buggy):
    """Keeps what a broken attempt streamed."""

    def enter_message(self, message_id: str | None) -> None:
        if self.message_id not in (None, message_id):
            self.drafts = []
        super().enter_message(message_id)


class OnlyRestartDropsDrafts(Buggy):
    """Notices a retry only by its `message_start`."""

    def assistant(self, message: Json, parent: str | None) -> None:
        if parent is None and self.message_id not in (None, message["message"]["id"]):
            self.drafts = []
        super().assistant(message, parent)


class ShowsEcho(Buggy):
    """Shows a prompt again when it is echoed."""

    def handle(self, message: Json) -> None:
        if message.get("isReplay"):
            self.blocks += [Block("prompt", part["text"]) for part in parts_of(message) if part["type"] == "text"]
        super().handle(message)


class SkipsRepeatedText(Buggy):
    """Takes a block that equals the one before it for a duplicate."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        super().finalize(kind, text, parent)
        if kind == "text" and [(block.kind, block.text) for block in self.blocks[-2:]] == [(kind, text)] * 2:
            self.blocks.pop()


class FlatSubagents(Buggy):
    """Shows a subagent's output as the main agent's."""

    def add(self, block: Block) -> Block:
        block.parent = None
        return super().add(block)


class SubagentEndsDraft(Buggy):
    """Lets a subagent's line end the main agent's streaming block."""

    def assistant(self, message: Json, parent: str | None) -> None:
        if parent:
            self.drafts = []
        super().assistant(message, parent)


class DropsRedacted(Buggy):
    """Says nothing of redacted thinking."""

    def add(self, block: Block) -> Block:
        return block if block.redacted else super().add(block)


class HidesEmptyThinking(Buggy):
    """Removes thinking that has no text."""

    def end_turn(self) -> None:
        self.blocks = [block for block in self.blocks if block.kind != "thinking" or block.text or block.redacted]
        super().end_turn()


class SumsThinkingTokens(Buggy):
    """Adds up a running estimate."""

    def system(self, message: Json) -> None:
        if message["subtype"] == "thinking_tokens" and self.drafts:
            message["estimated_tokens"] += self.drafts[-1].tokens
        super().system(message)


class ReloadLosesCount(Buggy):
    """Does not save thinking's count."""

    def save(self) -> str:
        return json.dumps([block | {"tokens": 0} for block in json.loads(super().save())])


class ReloadLosesPrompts(Buggy):
    """Saves only what the CLI has sent."""

    def save(self) -> str:
        return json.dumps([block for block in json.loads(super().save()) if block["kind"] != "prompt"])


class ReloadLosesResults(Buggy):
    """Saves each call as it was when it began."""

    def save(self) -> str:
        return json.dumps([block | {"result": None} for block in json.loads(super().save())])


class CompactingOutlivesProcess(Buggy):
    """Stays compacting when the CLI dies."""

    def process_ended(self) -> None:
        was_compacting = self.compacting
        super().process_ended()
        self.compacting = was_compacting


class CompactInMidSentence(Buggy):
    """Turns compacting on wherever a prompt holds `/compact`."""

    def add(self, block: Block) -> Block:
        self.compacting |= block.kind == "prompt" and "/compact" in block.text.split()
        return super().add(block)


class CompactAsPrefix(Buggy):
    """Takes any word that starts with `/compact` for the command."""

    def add(self, block: Block) -> Block:
        self.compacting |= block.kind == "prompt" and block.text.startswith("/compact")
        return super().add(block)


class CompactWithoutArguments(Buggy):
    """Knows `/compact` only when nothing follows it."""

    def sent(self, line: str) -> None:
        was_compacting = self.compacting
        super().sent(line)
        self.compacting = was_compacting or (self.compacting and self.blocks[-1].text == "/compact")


class ModeChangeEndsCompacting(Buggy):
    """Takes the null status of a change of permission mode for the end of compaction."""

    def system(self, message: Json) -> None:
        super().system(message)
        if message["subtype"] == "status" and "permissionMode" in message:
            self.compacting = False


class IgnoresCancel(Buggy):
    """Keeps asking a permission that was withdrawn."""

    def handle(self, message: Json) -> None:
        if message["type"] != "control_cancel_request":
            super().handle(message)


class AnyCancelClosesPermission(Buggy):
    """Closes the permission dialog whichever request was withdrawn."""

    def handle(self, message: Json) -> None:
        if message["type"] == "control_cancel_request":
            self.permissions.clear()
        super().handle(message)


class OnePermissionAtATime(Buggy):
    """Has room for one permission request, so the second replaces the first."""

    def handle(self, message: Json) -> None:
        if message.get("request", {}).get("subtype") == "can_use_tool":
            self.permissions.clear()
        super().handle(message)


class CallRunsAfterAbort(Buggy):
    """Stays busy for as long as a call has no result."""

    def result(self, message: Json) -> None:
        super().result(message)
        self.busy = any(block.kind == "tool" and not block.parent and block.result is None for block in self.blocks)


class AnyLineOpensTurn(Buggy):
    """Takes a notice between turns for the start of another."""

    def system(self, message: Json) -> None:
        self.busy |= message["subtype"] in ("notification", "hook_started")
        super().system(message)


class AnyUpdateEndsTask(Buggy):
    """Takes each `task_updated` for the task's end."""

    def system(self, message: Json) -> None:
        if message["subtype"] == "task_updated":
            self.tasks.discard(message["task_id"])
        super().system(message)


class OnlyCompletedEndsTask(Buggy):
    """Keeps a task that failed or was stopped."""

    def system(self, message: Json) -> None:
        status = message.get("patch", message).get("status")
        if not message["subtype"].startswith("task_") or status in (None, "completed"):
            super().system(message)


class FirstSessionId(Buggy):
    """Keeps its session id after `/clear`."""

    def system(self, message: Json) -> None:
        first = self.session_id
        super().system(message)
        self.session_id = first or self.session_id


class StaleStructuredOutput(Buggy):
    """Keeps an earlier turn's structured output."""

    def result(self, message: Json) -> None:
        super().result({"structured_output": self.structured_output} | message)


class ErrorByItsWords(Buggy):
    """Takes an answer that mentions an API error for one."""

    def result(self, message: Json) -> None:
        super().result(message | {"is_error": message["is_error"] or "API Error" in message.get("result", "")})


class KnowsTwoErrors(Buggy):
    """Takes a subtype that it does not know for a success."""

    def result(self, message: Json) -> None:
        is_known = message["subtype"] in ("success", "error_during_execution", "error_max_turns")
        super().result(message if is_known else message | {"subtype": "success", "is_error": False})


class NeedsTerminalReason(Buggy):
    """Requires an optional field."""

    def result(self, message: Json) -> None:
        need("terminal_reason" in message or not message["num_turns"])
        super().result(message)


class NeedsCacheTokens(Buggy):
    """Adds up a count that may be null."""

    def assistant(self, message: Json, parent: str | None) -> None:
        need(message["message"]["usage"].get("cache_read_input_tokens", 0) is not None)
        super().assistant(message, parent)


class RefusesUnknownFields(Buggy):
    """Allows a text delta no other keys."""

    def stream(self, event: Json) -> None:
        need(event.get("delta", {}).get("type") != "text_delta" or len(event["delta"]) == 2)
        super().stream(event)


class DiesOnServerTool(Buggy):
    """Has no case for a tool that the API runs."""

    def assistant(self, message: Json, parent: str | None) -> None:
        need(all(part["type"] != "server_tool_use" for part in parts_of(message)))
        super().assistant(message, parent)


class SplitsAtLineSeparator(Buggy):
    """Cuts lines at U+2028 too, and skips what is then no JSON."""

    def received(self, line: str) -> None:
        if len(line.splitlines()) == 1:
            super().received(line)


class DropsAstralCharacters(Buggy):
    """Stores only characters of 16 bits."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        super().finalize(kind, "".join(it for it in text if it <= "\uffff"), parent)


class HangsOnEmptyDelta(Buggy):
    """Waits for an empty delta to hold something."""

    def stream(self, event: Json) -> None:
        while event.get("delta", {}).get("text") == "":
            time.sleep(1)
        super().stream(event)


class NewestFirst(Buggy):
    """Puts each block above the others."""

    def add(self, block: Block) -> Block:
        self.blocks.insert(0, block)
        return block


class PrintsResultObject(Buggy):
    """Prints a tool's result as JavaScript prints an object."""

    def tool_result(self, part: Json) -> None:
        super().tool_result(part | {"content": "[object Object]"})


class ResultBeforeRun(Buggy):
    """Shows each call as done when it is made."""

    def add(self, block: Block) -> Block:
        block.result = "Done." if block.kind == "tool" else None
        return super().add(block)


class FirstToolsName(Buggy):
    """Shows each call under the name of the first."""

    def add(self, block: Block) -> Block:
        if block.kind == "tool":
            block.text = next((call.text for call in self.blocks if call.kind == "tool"), block.text)
        return super().add(block)


class UndefinedAfterAnswer(Buggy):
    """Adds a field that is missing to each answer."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        super().finalize(kind, text + "undefined" if kind == "text" else text, parent)


class KeepsAbandonedBehindLabel(Buggy):
    """Keeps what a broken attempt streamed, behind the speaker's name."""

    def enter_message(self, message_id: str | None) -> None:
        if self.message_id not in (None, message_id):
            for draft in self.drafts:
                draft.text = f"Claude: {draft.text}"
            self.drafts = []
        super().enter_message(message_id)


class AlwaysReady(Buggy):
    """Never looks busy."""

    def handle(self, message: Json) -> None:
        super().handle(message)
        self.busy = False


class HoldsStreamedText(Buggy):
    """Says that it streams, and shows text only once it is whole."""

    def stream(self, event: Json) -> None:
        if event.get("delta", {}).get("type") != "text_delta":
            super().stream(event)


class DoublesDeltas(Buggy):
    """Adds each delta twice, which the final block then hides."""

    def stream(self, event: Json) -> None:
        for _ in range(2 if event.get("delta", {}).get("type") == "text_delta" else 1):
            super().stream(event)


class ResultAsPrompt(Buggy):
    """Takes each `user` line for the person's, so a tool's result is shown as a prompt too."""

    def tool_result(self, part: Json) -> None:
        super().tool_result(part)
        self.add(Block("prompt", str(part.get("content"))))


class PrintsNone(Buggy):
    """Prints a field that results lack."""

    def tool_result(self, part: Json) -> None:
        super().tool_result(part | {"content": str(part.get("output"))})


class ResultToFirstCall(Buggy):
    """Gives each result to the oldest call that has none."""

    def tool_result(self, part: Json) -> None:
        call = next((block for block in self.blocks if block.kind == "tool" and block.result is None), None)
        super().tool_result(part | {"tool_use_id": call.id} if call else part)


class StreamsInputAsText(Buggy):
    """Shows a call's input as text while it streams."""

    def stream(self, event: Json) -> None:
        super().stream(event)
        if piece := event.get("delta", {}).get("partial_json"):
            self.draft("text").text += piece

    def assistant(self, message: Json, parent: str | None) -> None:
        if any("input" in part for part in parts_of(message)):
            self.blocks, self.drafts = [block for block in self.blocks if block not in self.drafts], []
        super().assistant(message, parent)


class BusyOnlyWithOutput(Buggy):
    """Looks idle until the model's first words."""

    def system(self, message: Json) -> None:
        super().system(message)
        self.busy &= message["subtype"] != "init"


class MessageForEachDelta(Buggy):
    """Shows each delta as a message of its own."""

    def stream(self, event: Json) -> None:
        if event.get("delta", {}).get("type") == "text_delta":
            self.add(Block("text", event["delta"]["text"]))
        elif event.get("content_block", {}).get("type") != "text":
            super().stream(event)

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        if kind != "text":
            super().finalize(kind, text, parent)


class Foldout(Block):
    @property
    def foldout(self) -> bool:
        return self.kind == "thinking"


class EmptyFoldout(Buggy):
    """Draws all thinking as something to unfold."""

    def add(self, block: Block) -> Block:
        return super().add(Foldout(**vars(block)))


class NoCallFails(Buggy):
    """Never looks at a result's `is_error`."""

    def handle(self, message: Json) -> None:
        super().handle(message)
        for block in self.blocks:
            block.failed = False


class CountsNoImages(Buggy):
    """Shows only the text of a result."""

    def handle(self, message: Json) -> None:
        super().handle(message)
        for block in self.blocks:
            block.images = 0


class KeepsFirstModel(Buggy):
    """Takes the model from the first `init` alone."""

    def handle(self, message: Json) -> None:
        first = self.model
        super().handle(message)
        self.model = first or self.model


class ModelOfEachLine(Buggy):
    """Takes the model from each `assistant` line, a subagent's too."""

    def assistant(self, message: Json, parent: str | None) -> None:
        super().assistant(message, parent)
        self.model = message["message"]["model"]
