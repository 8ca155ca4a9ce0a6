"""A small client of the bare protocol, with its driver. Its arguments give it habits, sound or wrong.

What it shows is left to the adapter of `tests/bugs`, so an argument such as `AlwaysReady` gives it that bug.
"""

import base64
import json
import mimetypes
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

Json = dict[str, Any]
HABITS = set(sys.argv[1:])
FLAGS = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
FLAGS += ["--permission-prompt-tool", "stdio"]
FLAGS += [] if "no-stream" in HABITS else ["--include-partial-messages"]
# What each of these habits sends for a prompt.
WORDINGS: dict[str, Callable[[str], object]] = {
    "adds-context": lambda text: text if text.startswith("/") else f"<open-file>main.py</open-file>\n\n{text}",
    "cuts-prompts": lambda text: text.split()[0],
    "sends-first-line": lambda text: text.splitlines()[0],
    "sends-ascii": lambda text: text.encode("ascii", "replace").decode(),
    "sends-object": lambda _: "[object Object]",
    "adds-undefined": lambda text: f"undefined\n\n{text}",
    "sends-two-blocks": lambda text: [{"type": "text", "text": text}] * 2,
}


def write(process: subprocess.Popen[str], line: Json) -> None:
    assert process.stdin
    process.stdin.write(json.dumps(line) + "\n")
    process.stdin.flush()


def user_line(content: object) -> Json:
    return {"type": "user", "message": {"role": "user", "content": content}}


def file_block(path: str) -> Json:
    kind = "image/gif" if "mislabels-files" in HABITS else mimetypes.guess_type(path)[0]
    source = {"type": "base64", "media_type": kind, "data": base64.b64encode(Path(path).read_bytes()).decode()}
    return {"type": "document" if path.endswith(".pdf") else "image", "source": source}


def with_files(text: str, paths: list[str]) -> list[Json]:
    return [*map(file_block, paths), {"type": "text", "text": text}]


class Client:
    def __init__(self) -> None:
        name = next((habit for habit in HABITS if habit[0].isupper()), "Sound")
        command = [sys.executable, str(Path(__file__).resolve().parents[1] / "bugs" / "adapter.py"), name]
        self.adapter = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8")
        self.lock = threading.RLock()
        self.cli: subprocess.Popen[str] | None = None
        self.asking: dict[str, Json] = {}
        self.kept: list[str] = []
        # The lines that it leaves until its request is answered.
        self.unread: list[str] | None = None
        self.cwd = self.session = ""
        self.is_busy = self.is_in_own_turn = self.has_prompted = self.has_allowed = self.has_denied = False
        self.requests = 0
        # The flag for a mode that it keeps for its next process.
        self.mode: list[str] = []

    def ask_adapter(self, action: Json) -> Any:
        assert self.adapter.stdout
        write(self.adapter, action)
        return json.loads(self.adapter.stdout.readline())

    def start(self) -> subprocess.Popen[str]:
        if not self.cli or self.cli.poll() is not None:
            resume = ["--resume", self.session] if self.session and "never-resumes" not in HABITS else []
            if resume and "restarts-accepting-edits" in HABITS:
                resume += ["--permission-mode", "acceptEdits"]
            command = [os.environ["CONFORM_CLI"], *FLAGS, *resume, *self.mode]
            self.cli = subprocess.Popen(command, cwd=self.cwd, stdin=PIPE, stdout=PIPE, encoding="utf-8")
            write(self.adapter, {"type": "start", "argv": command})
            threading.Thread(target=self.read, args=[self.cli], daemon=True).start()
        return self.cli

    def send(self, line: Json, shown: Json | None = None) -> None:
        write(self.start(), line)
        write(self.adapter, {"type": "sent", "line": json.dumps(shown or line)})

    def request(self, **body: str) -> None:
        self.requests += 1
        self.send({"type": "control_request", "request_id": f"req_{self.requests}", "request": body})

    def prompt(self, text: str) -> None:
        if "titles" in HABITS and not self.has_prompted:
            title = ["claude", "-p", f"Write a title for a chat that begins with: {text}"]
            subprocess.run(title, stdin=DEVNULL, capture_output=True, check=True)
        self.has_prompted = True
        if text.startswith("/") and HABITS & {"freezes-on-commands", "own-commands"}:
            return
        if self.is_in_own_turn or (self.is_busy and HABITS & {"keeps-prompts", "loses-prompts"}):
            self.kept += [] if "loses-prompts" in HABITS else [text]
            return
        self.is_busy = True
        content = next((WORDINGS[habit](text) for habit in HABITS & WORDINGS.keys()), text)
        for _ in range(2 if "prompts-twice" in HABITS else 1):
            self.send(user_line(content), shown=user_line(text))

    def attach(self, text: str, paths: list[str]) -> None:
        self.is_busy = True
        sent: object = with_files(text, paths * (2 if "sends-files-twice" in HABITS else 1))
        if "names-files" in HABITS:
            sent = "\n@".join([text, *paths])
        self.send(user_line(sent), shown=user_line(with_files(text, paths)))

    def read(self, cli: subprocess.Popen[str]) -> None:
        for text in cli.stdout or []:
            with self.lock:
                self.receive(text)
        cli.wait()
        with self.lock:
            if cli is self.cli:
                write(self.adapter, {"type": "exit"})
                self.is_busy, self.asking = False, {}
                if "restarts" in HABITS and cli.returncode:
                    self.start()

    def receive(self, text: str) -> None:
        line = json.loads(text)
        if self.unread is not None and line["type"] != "control_response":
            self.unread.append(text)
        elif not self.is_in_own_turn:
            write(self.adapter, {"type": "received", "line": text})
        match line:
            case {"type": "system", "subtype": "init"}:
                self.session = line["session_id"]
            case {"type": "control_response"} if self.unread is not None:
                for unread in self.unread:
                    write(self.adapter, {"type": "received", "line": unread})
                self.unread = None
            case {"event": {"type": "content_block_start"}} if "asks-in-turn" in HABITS:
                self.unread = []
                self.request(subtype="mcp_status")
            case {"type": "control_request", "request": {"tool_use_id": call}}:
                self.asking[call] = line
                if HABITS & {"approves-by-itself", "denies-by-itself"}:
                    self.answer({"call": call, "allow": "approves-by-itself" in HABITS})
                elif self.takes_for_allowed(line["request"]):
                    self.answer({"call": call, "allow": True})
                elif self.has_denied and "denies-for-good" in HABITS:
                    self.answer({"call": call, "allow": False})
            case {"type": "control_cancel_request", "request_id": gone}:
                self.asking = {call: it for call, it in self.asking.items() if it["request_id"] != gone}
            case {"type": "result"}:
                self.is_busy = False
                self.is_in_own_turn = "suggests" in HABITS and not self.is_in_own_turn
                if self.is_in_own_turn:
                    write(self.start(), user_line("Suggest three things to ask next."))
                elif self.kept:
                    self.prompt(self.kept.pop(-1 if "newest-first" in HABITS else 0))
                elif "ends-each-process" in HABITS:
                    self.close()

    def takes_for_allowed(self, request: Json) -> bool:
        if "approves-for-subagents" in HABITS:
            return "agent_id" in request
        return self.has_allowed and "allows-for-good" in HABITS

    def answer(self, action: Json) -> None:
        request = self.asking.pop(next(iter(self.asking)) if "answers-oldest" in HABITS else action["call"])
        given = request["request"]["input"]
        self.has_allowed |= action["allow"]
        self.has_denied |= not action["allow"]
        if "blanks-input" in HABITS:
            given = given | {"content": ""}
        if "answers" in action:
            given = given | {"answers": {} if "drops-answers" in HABITS else action["answers"]}
        decision = {"behavior": "deny", "message": action.get("message", "No.")}
        if action["allow"] or "never-denies" in HABITS:
            decision = {"behavior": "allow", "updatedInput": given}
        if "loses-reason" in HABITS:
            decision["message"] = "undefined"
        if "allows-the-shell" in HABITS:
            rule = {"type": "addRules", "rules": [{"toolName": "Bash"}], "behavior": "allow", "destination": "session"}
            decision["updatedPermissions"] = [rule]
        if "accepts-edits" in HABITS:
            change = {"subtype": "set_permission_mode", "mode": "acceptEdits"}
            self.send({"type": "control_request", "request_id": "mode", "request": change})
        response = {"subtype": "success", "request_id": request["request_id"], "response": decision}
        self.send({"type": "control_response", "response": response})

    def interrupt(self) -> None:
        for call in list(self.asking) if HABITS & {"denies-as-it-stops", "allows-as-it-stops"} else []:
            self.answer({"call": call, "allow": "allows-as-it-stops" in HABITS})
        if "ignores-stop" not in HABITS:
            self.request(subtype="interrupt")
        if "allows-after-stop" in HABITS:
            time.sleep(0.3)
            for call in list(self.asking):
                self.answer({"call": call, "allow": True})

    def close(self) -> None:
        if self.cli and self.cli.stdin:
            self.cli.stdin.close()
            self.cli.wait()

    def greeting(self, hello: Json) -> Json:
        shows = [] if "shows-nothing" in HABITS else self.ask_adapter(hello)["shows"]
        if "shows-little" in HABITS:
            shows = ["prompts", "text", "tools", "permissions"]
        if "keeps-turns" in HABITS:
            shows = ["text", "tools", "permissions"]
        can = [] if "only-prompts" in HABITS else ["answer", "attach", "interrupt", "resume", "set-mode"]
        return {"version": 1, "shows": shows, "can": can, "lacks": ["commands"] if "own-commands" in HABITS else []}

    def act(self, action: Json) -> None:
        match action["type"]:
            case "hello":
                print(json.dumps(self.greeting(action)), flush=True)
            case "view":
                answer = self.ask_adapter(action)
                if "keeps-turns" in HABITS and answer["view"]["state"] not in ("ready", "errored"):
                    answer["view"]["blocks"] = []
                if self.mode:
                    answer["view"]["permission_mode"] = self.mode[1]
                if HABITS & {"calls-on-top", "calls-in-first-turn"}:
                    blocks, kept = answer["view"]["blocks"], int("calls-in-first-turn" in HABITS)
                    blocks[kept:] = sorted(blocks[kept:], key=lambda block: block["kind"] != "tool")
                print(json.dumps(answer), flush=True)
            case "open":
                self.close()
                if action.get("resume") and "clears-on-resume" in HABITS:
                    write(self.adapter, {"type": "forget"})
                self.cwd = action["cwd"]
                time.sleep(4 if "starts-slowly" in HABITS else 0)
            case "prompt" if action.get("attachments"):
                self.attach(action["text"], action["attachments"])
            case "prompt":
                self.prompt(action["text"])
            case "answer":
                self.answer(action)
            case "interrupt":
                self.interrupt()
            case "set-mode" if "ends-each-process" in HABITS:
                self.mode = ["--permission-mode", action["mode"]]
            case "set-mode":
                self.request(subtype="set_permission_mode", mode=action["mode"])


client = Client()
for action in map(json.loads, sys.stdin):
    with client.lock:
        if action["type"] == "close":
            client.close()
            break
        client.act(action)
