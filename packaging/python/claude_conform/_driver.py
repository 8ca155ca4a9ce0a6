"""The loop of a driver, for `conform test --driver`."""

import asyncio
import inspect
import json
import os
import sys
import traceback
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal, TypedDict

Shows = Literal[
    "prompts",
    "text",
    "streaming",
    "thinking",
    "thinking-tokens",
    "tools",
    "subagents",
    "compacting",
    "state",
    "permissions",
    "outcome",
    "cost",
    "session",
    "tasks",
    "structured-output",
    "tool-details",
    "error",
    "context",
    "mode",
    "model",
    "images",
    "screen",
]
Lacks = Literal["silence-timeout", "early-compacting", "reload", "switch", "commands", "choices"]


class _Kind(TypedDict):
    kind: Literal["prompt", "text", "thinking", "tool", "note"]


class Block(_Kind, total=False):
    """One piece of the transcript."""

    text: str
    parent: str | None
    tokens: int
    redacted: bool
    foldout: bool
    id: str
    result: str | None
    name: str
    input: object
    failed: bool
    images: int


class View(TypedDict, total=False):
    """What the client shows. Fill in the parts that `shows` names."""

    state: Literal["starting", "ready", "streaming", "tool-running", "waiting-permission", "errored"]
    compacting: bool
    permissions: list[str]
    blocks: list[Block]
    screen: str
    outcome: Literal["success", "error", "interrupted"] | None
    cost_usd: float
    session_id: str | None
    tasks: list[str]
    structured_output: object
    error: str | None
    context_tokens: int
    permission_mode: str | None
    model: str | None


class Options(TypedDict, total=False):
    """The person's settings."""

    model: str
    """An alias such as `haiku`, or a model's id."""
    thinking: Literal["summarized", "omitted"]
    system_prompt: str
    """Words that the system prompt must hold."""
    subagent_models: dict[str, str]
    """The model of each kind of subagent, by its name, such as `Explore`."""


@dataclass(frozen=True)
class Decision:
    """The person's answer to a permission request."""

    allow: bool
    message: str | None = None
    """Why not."""
    answers: dict[str, Any] | None = None
    """For `AskUserQuestion`: the answer to each question, by its text."""
    always: bool = False
    """Allow such calls from now on."""


class Driver:
    """Does to your client what a person would. Each method may be plain or `async`.

    Write `open`, `prompt` and `view`. Scenarios that need one of the other methods are skipped without it.
    """

    shows: Sequence[Shows] = ("text",)
    lacks: Sequence[Lacks] = ()
    always_allows = False
    """Whether `answer` heeds `always`."""
    takes_options: Sequence[Literal["model", "thinking", "system_prompt", "subagent_models"]] = ()
    """The options that `configure` takes."""

    def configure(self, options: Options) -> None:
        """Takes the settings for the `open` or `resume` that follows. It is a plain method."""

    def open(self, cli: str, cwd: str) -> Awaitable[None] | None:
        """Starts a session in the folder `cwd`, with `cli` as the path of the CLI."""
        raise NotImplementedError("the driver needs a method `open`")

    def prompt(self, text: str) -> Awaitable[None] | None:
        """Sends a prompt. A plain method must return once it is sent; an `async` one may wait for the turn's end."""
        raise NotImplementedError("the driver needs a method `prompt`")

    def prompt_with(self, text: str, attachments: list[str]) -> Awaitable[None] | None:
        """The same as `prompt`, with the images and PDF files at these paths."""
        raise NotImplementedError

    def view(self) -> Awaitable[View] | View:
        """What the client shows now."""
        raise NotImplementedError("the driver needs a method `view`")

    def answer(self, call: str, decision: Decision) -> Awaitable[None] | None:
        """Allows or denies the tool call that has this id."""
        raise NotImplementedError

    def interrupt(self) -> Awaitable[None] | None:
        """Presses Stop. A plain method must not wait for the CLI, which may never answer; an `async` one may."""
        raise NotImplementedError

    def set_model(self, model: str) -> Awaitable[None] | None:
        """Chooses the model of the turns to come."""
        raise NotImplementedError

    def set_mode(self, mode: str) -> Awaitable[None] | None:
        """Chooses a permission mode. The CLI may refuse it, which must not make this raise."""
        raise NotImplementedError

    def resume(self, cli: str, cwd: str) -> Awaitable[None] | None:
        """Ends the CLI's process, and continues its session in a new one."""
        raise NotImplementedError

    def close(self) -> Awaitable[None] | None:
        """Ends the session. It is called only if one was opened."""
        return None


# The method that each ability needs.
_METHODS = {
    "answer": "answer",
    "interrupt": "interrupt",
    "resume": "resume",
    "set-model": "set_model",
    "set-mode": "set_mode",
    "attach": "prompt_with",
}


def serve(driver: Driver) -> None:
    """Answers conform until it is done. From here on, whatever the program prints goes to stderr."""
    exchange = _Exchange(driver)
    methods = ("open", "prompt", "view", "close", *_METHODS.values())
    if any(inspect.iscoroutinefunction(getattr(driver, name)) for name in methods):
        asyncio.run(_serve_async(exchange))
        return
    while action := exchange.read():
        exchange.reply(action, exchange.act(action))


async def _serve_async(exchange: "_Exchange") -> None:
    turns = []
    while action := await asyncio.to_thread(exchange.read):
        result = exchange.act(action)
        if inspect.isawaitable(result) and action["type"] == "prompt":
            turns.append(asyncio.create_task(_or_exit(result)))
        elif inspect.isawaitable(result) and action["type"] == "interrupt":
            turns.append(asyncio.create_task(_or_log(result)))
        else:
            exchange.reply(action, await result if inspect.isawaitable(result) else result)


async def _or_exit(turn: Awaitable[object]) -> None:
    try:
        await turn
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        # An ordinary exit would wait for the thread that reads conform's next line.
        os._exit(1)


async def _or_log(request: Awaitable[object]) -> None:
    try:
        await request
    except Exception:  # noqa: BLE001
        traceback.print_exc()


class _Exchange:
    def __init__(self, driver: Driver) -> None:
        self.driver, self.is_open = driver, False
        self.actions: BinaryIO = os.fdopen(os.dup(0), "rb")
        self.answers: BinaryIO = os.fdopen(os.dup(1), "wb")
        # Neither the client nor its children may read conform's lines, or write among the answers.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def read(self) -> dict[str, Any] | None:
        line = self.actions.readline()
        return dict(json.loads(line)) if line else None

    def act(self, action: dict[str, Any]) -> object:
        driver = self.driver
        match action["type"]:
            case "hello":
                can = [name for name, it in _METHODS.items() if getattr(type(driver), it) is not getattr(Driver, it)]
                can += ["always-allow"] if driver.always_allows else []
                greeting = {"version": 1, "shows": list(driver.shows), "lacks": list(driver.lacks), "can": can}
                return greeting | ({"options": list(driver.takes_options)} if driver.takes_options else {})
            case "open":
                self.is_open = True
                if driver.takes_options:
                    driver.configure(action.get("options", {}))
                return (driver.resume if action.get("resume") else driver.open)(action["cli"], action["cwd"])
            case "prompt" if "attachments" in action:
                return driver.prompt_with(action["text"], action["attachments"])
            case "prompt":
                return driver.prompt(action["text"])
            case "set-model":
                return driver.set_model(action["model"])
            case "set-mode":
                return driver.set_mode(action["mode"])
            case "answer":
                always = action.get("always", False)
                decision = Decision(action["allow"], action.get("message"), action.get("answers"), always)
                return driver.answer(action["call"], decision)
            case "interrupt":
                return driver.interrupt()
            case "view":
                return driver.view()
            case "close" if self.is_open:
                return driver.close()
        return None

    def reply(self, action: dict[str, Any], result: object) -> None:
        if action["type"] in ("hello", "view"):
            answer = result if action["type"] == "hello" else {"id": action["id"], "view": result}
            self.answers.write(json.dumps(answer).encode() + b"\n")
            self.answers.flush()
