"""A small client with a driver that uses the package's loop."""

import asyncio
import json
from typing import Any

from claude_conform import Block, Decision, Driver, View, serve

FLAGS = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
FLAGS += ["--permission-prompt-tool", "stdio", "--include-partial-messages"]


class Chat(Driver):
    shows = ("text", "permissions")

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.asking: dict[str, dict[str, Any]] = {}
        self.session_id = ""

    async def open(self, cli: str, cwd: str, *flags: str) -> None:
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(cli, *FLAGS, *flags, cwd=cwd, stdin=pipe, stdout=pipe)
        self.reading = asyncio.create_task(self.read())

    async def read(self) -> None:
        assert self.process.stdout
        async for line in self.process.stdout:
            message = json.loads(line)
            print("This must not disturb the exchange.")
            self.session_id = message.get("session_id", self.session_id)
            if message["type"] == "assistant":
                parts = message["message"]["content"]
                self.blocks += [{"kind": "text", "text": part["text"]} for part in parts if part["type"] == "text"]
            elif message["type"] == "control_request":
                self.asking[message["request"]["tool_use_id"]] = message

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    async def prompt(self, text: str) -> None:
        self.send(type="user", message={"role": "user", "content": text})
        await self.process.wait()

    def answer(self, call: str, decision: Decision) -> None:
        asked = self.asking.pop(call)
        allowed = {"behavior": "allow", "updatedInput": asked["request"]["input"]}
        response = allowed if decision.allow else {"behavior": "deny", "message": decision.message}
        self.send(
            type="control_response",
            response={"subtype": "success", "request_id": asked["request_id"], "response": response},
        )

    def interrupt(self) -> None:
        self.send(type="control_request", request_id="stop", request={"subtype": "interrupt"})

    async def resume(self, cli: str, cwd: str) -> None:
        await self.close()
        await self.open(cli, cwd, "--resume", self.session_id)

    async def close(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        await self.reading
        await self.process.wait()

    def view(self) -> View:
        return {"blocks": self.blocks, "permissions": list(self.asking)}


serve(Chat())
