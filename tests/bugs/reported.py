"""Bugs that were reported in public, each written anew as a change to the example client."""

import json
from itertools import pairwise, takewhile

from base import Buggy, need
from client import INPUT_TOKENS, Block, Json, parts_of, text_of


class FailureAsSuccess(Buggy):
    """Trusts the subtype, which is `success` when the API fails. anthropics/claude-code#79500"""

    def result(self, message: Json) -> None:
        super().result(message | {"is_error": False})


class EveryResultSucceeds(Buggy):
    """Reads neither `is_error` nor the subtype. majiayu000/harness#1783"""

    def result(self, message: Json) -> None:
        super().result(message | {"is_error": False, "subtype": "success"})


class StopAsError(Buggy):
    """Shows the user's own interrupt as an error. swarajbachu/zuse#202"""

    def result(self, message: Json) -> None:
        super().result(message | {"terminal_reason": None})


class AddsUpCost(Buggy):
    """Adds up a running total. anthropics/claude-code#83239"""

    def result(self, message: Json) -> None:
        super().result(message | {"total_cost_usd": self.cost + message["total_cost_usd"]})


class DropsStructuredOutput(Buggy):
    """Throws `structured_output` away. joshrotenberg/tower-agent#81"""

    def result(self, message: Json) -> None:
        super().result(message | {"structured_output": None})


class KeepsHookSessionId(Buggy):
    """Keeps the session id of the hook that begins a process. openclaw/openclaw#69363"""

    hook_session: str | None = None

    def system(self, message: Json) -> None:
        if message["subtype"] == "hook_started" and message["hook_event"] == "SessionStart":
            self.hook_session = message["session_id"]
        super().system(message)
        self.session_id = self.hook_session or self.session_id


class WaitsForNotification(Buggy):
    """Ends a task only at `task_notification`. preset-io/agor#2067"""

    def system(self, message: Json) -> None:
        if message["subtype"] != "task_updated":
            super().system(message)


class IgnoresTasks(Buggy):
    """Drops the lines about tasks. rivet-dev/sandbox-agent#291"""

    def system(self, message: Json) -> None:
        if not message["subtype"].startswith("task_"):
            super().system(message)


class TasksOutliveProcess(Buggy):
    """Shows a task as running when its process has gone. anthropics/claude-code#75092"""

    def process_ended(self) -> None:
        self.end_turn()


class CardForEachHeartbeat(Buggy):
    """Makes a tool card for any id that reports progress. agentclientprotocol/claude-agent-acp#916"""

    def handle(self, message: Json) -> None:
        if message["type"] == "tool_progress" and all(block.id != message["tool_use_id"] for block in self.blocks):
            self.add(Block("tool", message["tool_name"], id=message["tool_use_id"]))
        super().handle(message)


class OnlyStreamedText(Buggy):
    """Once a turn streams, takes its text from deltas alone. CyberShadow/CyDo#6"""

    has_streamed = False

    def stream(self, event: Json) -> None:
        self.has_streamed = True
        super().stream(event)

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        if self.drafts or parent or kind != "text" or not self.has_streamed:
            super().finalize(kind, text, parent)

    def end_turn(self) -> None:
        self.has_streamed = False
        super().end_turn()


class DiesOnRateLimit(Buggy):
    """Has no case for `rate_limit_event`. anthropics/claude-code#26498"""

    def handle(self, message: Json) -> None:
        need(message["type"] != "rate_limit_event")
        super().handle(message)


class TakesOldTasksResult(Buggy):
    """Takes the first result after a prompt for that prompt's. anthropics/claude-agent-sdk-typescript#383"""

    unanswered = 0

    def sent(self, line: str) -> None:
        self.unanswered += '"type":"user"' in line
        super().sent(line)

    def result(self, message: Json) -> None:
        earlier = self.outcome
        super().result(message)
        self.outcome = self.outcome if self.unanswered else earlier
        self.unanswered = max(0, self.unanswered - 1)


class WaitsForEver(Buggy):
    """Has no limit on silence. agentclientprotocol/claude-agent-acp#630"""

    def give_up_waiting(self) -> None:
        pass


class DropsListResult(Buggy):
    """Reads a tool's result only if it is a string. phiat/claude-esp#1"""

    def tool_result(self, part: Json) -> None:
        if not isinstance(part.get("content"), list):
            super().tool_result(part)


class DropsThinking(Buggy):
    """Has no case for thinking. anthropics/claude-agent-sdk-python#27"""

    def add(self, block: Block) -> Block:
        return block if block.kind == "thinking" else super().add(block)


class DropsCalls(Buggy):
    """Never shows a tool call. majiayu000/harness#1783"""

    def add(self, block: Block) -> Block:
        return block if block.kind == "tool" else super().add(block)


class NeverShowsCompacting(Buggy):
    """Looks frozen while the conversation is compacted. chadbyte/clay#44"""

    def system(self, message: Json) -> None:
        if message["subtype"] != "status":
            super().system(message)


class IdleAtStopsAnswer(Buggy):
    """Goes idle at the answer to an interrupt, before the turn ends. pingdotgg/t3code#8997"""

    stop_id: str | None = None

    def sent(self, line: str) -> None:
        super().sent(line)
        message = json.loads(line)
        if message.get("request", {}).get("subtype") == "interrupt":
            self.stop_id = message["request_id"]

    def handle(self, message: Json) -> None:
        super().handle(message)
        self.busy &= message["type"] != "control_response" or message["response"]["request_id"] != self.stop_id


class SkillTextAsPrompt(Buggy):
    """Shows the CLI's own `user` lines as the person's prompts. stablyai/orca#19135"""

    def handle(self, message: Json) -> None:
        if message["type"] == "user" and message.get("isSynthetic"):
            self.add(Block("prompt", text_of(parts_of(message))))
        super().handle(message)


class GluesTexts(Buggy):
    """Joins a turn's texts across its calls, with nothing between them. ivo-toby/talon#102"""

    def result(self, message: Json) -> None:
        super().result(message)
        turn = takewhile(lambda block: block.kind != "prompt", reversed(self.blocks))
        texts = [block for block in turn if block.kind == "text" and not block.parent]
        for later, earlier in pairwise(texts):
            earlier.text, later.text = earlier.text + later.text, ""


class SubtypeAsReason(Buggy):
    """Shows the word "success" as the reason of a failure. gsd-build/gsd-2#4044"""

    def result(self, message: Json) -> None:
        super().result(message | {"result": None})


class SummedUsageAsContext(Buggy):
    """Shows a turn's summed usage as the context's size. Mng-dev-ai/agentrove#298"""

    def result(self, message: Json) -> None:
        super().result(message)
        self.context_tokens = sum(message["usage"].get(key) or 0 for key in INPUT_TOKENS)


class ShowsRefusedMode(Buggy):
    """Shows a mode as soon as it asks for it. brightwave-inc/tidebreak#2697"""

    def sent(self, line: str) -> None:
        super().sent(line)
        self.mode = json.loads(line).get("request", {}).get("mode", self.mode)


class DropsServerTools(Buggy):
    """Drops the tools that the API runs, and their results. anthropics/claude-agent-sdk-python#836"""

    def assistant(self, message: Json, parent: str | None) -> None:
        message["message"]["content"] = [part for part in parts_of(message) if part["type"] != "server_tool_use"]
        super().assistant(message, parent)
