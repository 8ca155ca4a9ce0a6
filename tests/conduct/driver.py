"""A small client of the bare protocol, with its driver. Its arguments give it habits, sound or wrong."""

import json
import os
import subprocess
import sys
import threading
import time

HABITS = set(sys.argv[1:])
FLAGS = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-prompt-tool",
    "stdio",
]


class Client:
    def __init__(self):
        self.blocks, self.asking, self.kept = [], {}, []
        self.cli, self.cwd, self.is_busy = None, None, False

    def send(self, line):
        self.cli.stdin.write(json.dumps(line) + "\n")
        self.cli.stdin.flush()

    def prompt(self, text):
        if "titles" in HABITS and not self.blocks:
            title = ["claude", "-p", f"Write a title for a chat that begins with: {text}"]
            subprocess.run(title, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        if text.startswith("/") and HABITS & {"freezes-on-commands", "own-commands"}:
            return
        if self.is_busy and HABITS & {"keeps-prompts", "loses-prompts"}:
            self.kept += [text] if "keeps-prompts" in HABITS else []
            return
        if not self.cli or self.cli.poll() is not None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
            self.cli = subprocess.Popen([os.environ["CONFORM_CLI"], *FLAGS], cwd=self.cwd, **pipes)
            threading.Thread(target=self.read, args=[self.cli], daemon=True).start()
        self.is_busy = True
        content = text.split()[0] if "cuts-prompts" in HABITS else text
        for _ in range(2 if "prompts-twice" in HABITS else 1):
            self.send({"type": "user", "message": {"role": "user", "content": content}})

    def read(self, cli):
        for line in map(json.loads, cli.stdout):
            if line["type"] == "assistant" and not line.get("parent_tool_use_id"):
                texts = [part["text"] for part in line["message"]["content"] if part["type"] == "text"]
                self.blocks += [{"kind": "text", "text": text} for text in texts]
            if line["type"] == "control_request":
                self.asking[line["request"]["tool_use_id"]] = line
                if "approves-by-itself" in HABITS:
                    self.answer({"call": line["request"]["tool_use_id"], "allow": True})
            if line["type"] == "control_cancel_request":
                self.asking = {call: it for call, it in self.asking.items() if it["request_id"] != line["request_id"]}
            if line["type"] == "result":
                self.is_busy = False
                if self.kept:
                    self.prompt(self.kept.pop(0))
        self.is_busy, self.asking = False, {}

    def answer(self, action):
        request = self.asking.pop(action["call"])
        given = request["request"]["input"]
        if "blanks-input" in HABITS:
            given = {**given, "content": ""}
        if "answers" in action:
            given = {**given, "answers": {} if "drops-answers" in HABITS else action["answers"]}
        decision = {"behavior": "deny", "message": action.get("message", "No.")}
        if action["allow"] or "never-denies" in HABITS:
            decision = {"behavior": "allow", "updatedInput": given}
        response = {"subtype": "success", "request_id": request["request_id"], "response": decision}
        self.send({"type": "control_response", "response": response})

    def interrupt(self):
        for call in list(self.asking) if "denies-as-it-stops" in HABITS else []:
            self.answer({"call": call, "allow": False})
        if "ignores-stop" not in HABITS:
            self.send({"type": "control_request", "request_id": "stop", "request": {"subtype": "interrupt"}})

    def close(self):
        if self.cli and self.cli.poll() is None:
            self.cli.stdin.close()
            self.cli.wait()


client = Client()
for action in map(json.loads, sys.stdin):
    if action["type"] == "hello":
        shows = [] if "shows-nothing" in HABITS else ["text", "permissions"]
        can = [] if "only-prompts" in HABITS else ["answer", "interrupt"]
        lacks = ["commands"] if "own-commands" in HABITS else []
        print(json.dumps({"version": 1, "shows": shows, "can": can, "lacks": lacks}), flush=True)
    elif action["type"] == "open":
        client.cwd = action["cwd"]
        time.sleep(4 if "starts-slowly" in HABITS else 0)
    elif action["type"] == "prompt":
        client.prompt(action["text"])
    elif action["type"] == "answer":
        client.answer(action)
    elif action["type"] == "interrupt":
        client.interrupt()
    elif action["type"] == "view":
        view = {"blocks": client.blocks, "permissions": list(client.asking)}
        print(json.dumps({"id": action["id"], "view": view}), flush=True)
    elif action["type"] == "close":
        client.close()
        break
