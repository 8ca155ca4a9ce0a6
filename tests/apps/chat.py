"""What the terminal app and the web app share: a session with the CLI, and its transcript as rows.

They are sound unless the variable QUIRKS names a bug, or an odd way that is no bug.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "examples/python"))
from client import Block, Client, Json

QUIRKS = os.environ.get("QUIRKS", "").split(",")
COMMAND = ["claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
COMMAND += ["--include-partial-messages", "--permission-prompt-tool", "stdio"]
STOP_SECONDS = 15
LABELS = {"prompt": "you", "text": "claude", "thinking": "thinks", "tool": "tool", "note": "note"}


class Chat(Client):
    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self.changed, self.lock = changed, threading.RLock()
        self.cli: subprocess.Popen[bytes] | None = None
        self.requests: dict[str, Json] = {}
        self.stops = 0

    def send(self, message: Json) -> None:
        with self.lock:
            if self.cli is None:
                command = [*COMMAND, "--resume", self.session_id] if self.session_id else COMMAND
                pipe = subprocess.PIPE
                self.cli = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
                threading.Thread(target=self.listen, args=[self.cli], daemon=True).start()
            assert self.cli.stdin
            self.sent(json.dumps(message))
            # If the CLI is going down, its exit tells the person.
            with contextlib.suppress(OSError):
                self.cli.stdin.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
                self.cli.stdin.flush()

    def listen(self, cli: "subprocess.Popen[bytes]") -> None:
        for line in cli.stdout or []:
            with self.lock, contextlib.suppress(json.JSONDecodeError):
                self.take(json.loads(line))
                self.changed()
        cli.wait()
        with self.lock:
            self.cli = None
            if self.busy and "hides-crashes" not in QUIRKS:
                self.add(Block("note", "Claude quit unexpectedly."))
            self.process_ended()
            self.changed()

    def take(self, message: Json) -> None:
        if message["type"] == "control_request":
            self.requests[message["request_id"]] = message["request"]
        if "keeps-drafts" in QUIRKS and message.get("event", {}).get("type") == "message_start":
            self.drafts = []
        is_untold = message.get("num_turns") and self.message_id is None and self.blocks[-1].kind == "prompt"
        if is_untold and not message["is_error"] and "ignores-results" not in QUIRKS:
            self.add(Block("text", message["result"]))
        self.received(json.dumps(message))

    def prompt(self, text: str) -> None:
        self.send({"type": "user", "message": {"role": "user", "content": text}})

    def stop(self) -> None:
        self.stops += 1
        self.send({"type": "control_request", "request_id": f"stop-{self.stops}", "request": {"subtype": "interrupt"}})
        threading.Timer(STOP_SECONDS, self.give_up, [self.cli, len(self.blocks)]).start()

    def give_up(self, cli: "subprocess.Popen[bytes]", blocks: int) -> None:
        if self.busy and len(self.blocks) == blocks:
            cli.kill()

    def answer(self, *, allow: bool) -> None:
        request = next(iter(self.permissions))
        decision = {"behavior": "allow", "updatedInput": self.requests[request]["input"]}
        response = decision if allow else {"behavior": "deny", "message": "No."}
        body = {"subtype": "success", "request_id": request, "response": response}
        self.send({"type": "control_response", "response": body})

    def question(self) -> str:
        waiting = list(self.requests if "keeps-asking" in QUIRKS else self.permissions)
        return f"Allow {self.requests[waiting[0]]['tool_name']}?" if waiting and "never-asks" not in QUIRKS else ""

    def is_busy(self) -> bool:
        return self.busy or ("stays-busy" in QUIRKS and bool(self.blocks))

    def rows(self) -> list[tuple[str, str]]:
        """Each with its label."""
        rows = [(LABELS[block.kind], block.text) for block in self.blocks if block.text]
        rows += [("error", self.error)] if self.error else []
        if "hides-errors" in QUIRKS:
            rows = [row for row in rows if "rror" not in "".join(row)]
        if "doubles" in QUIRKS and not self.busy:
            rows += rows[-1:]
        if "reverses" in QUIRKS:
            rows.reverse()
        return [(f"{time.strftime('%H:%M')} {label}", text) for label, text in rows]
