"""A driver for an app in the user's own Playwright page, with either of Playwright's APIs."""

import asyncio
import contextlib
import inspect
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any, Literal

from ._driver import Decision, Driver, Lacks, Shows, View, _Exchange

_POLL_SECONDS = 0.05
# How long a prompt may stay in the input before it counts as not taken.
_TAKEN_SECONDS = 1.0
_FIRST_USABLE = (
    "all => all.findIndex(it => it.checkVisibility({visibilityProperty: true}) && !it.disabled && !it.readOnly)"
)


def serve_page(
    page: Any,
    *,
    input: Any,
    transcript: Any,
    send: Any = None,
    stop: Any = None,
    allow: Any = None,
    deny: Any = None,
    busy: Any = None,
    shows: Sequence[Literal["prompts", "streaming", "thinking", "tools", "subagents", "error"]] = (),
    lacks: Sequence[Lacks] = (),
) -> None:
    """Answers conform until it is done, for an app that is judged by the visible text of `transcript`.

    `page` is a Playwright page, or a function of `cli` and `cwd` that opens one. For Playwright's async API it must be
    an `async` function. Each part is a selector, a locator, or a function that finds one in the page. `send` is the
    button that sends a prompt, if Enter does not, and `busy` is visible during a turn and only then.
    """
    if (allow is None) != (deny is None):
        raise TypeError("serve_page needs both `allow` and `deny`, or neither")
    if inspect.iscoroutinefunction(getattr(page, "goto", None)):
        raise TypeError(
            "an async page belongs to its own event loop; give serve_page an `async` function that opens it"
        )
    parts = {"input": input, "transcript": transcript, "send": send, "stop": stop, "allow": allow, "deny": deny}
    driver = _PageDriver(page, {**parts, "busy": busy})
    more: list[tuple[Shows, Any]] = [("permissions", allow), ("state", busy)]
    driver.shows = ["screen", *shows, *(name for name, part in more if part is not None)]
    driver.lacks = ["choices", *lacks]
    if inspect.iscoroutinefunction(page):
        asyncio.run(_serve(driver, is_async=True))
        return
    # The sync API refuses to run inside an event loop. With it nothing here suspends, so one step is the whole run.
    with contextlib.suppress(StopIteration):
        _serve(driver, is_async=False).send(None)


async def _done(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


async def _serve(driver: "_PageDriver", *, is_async: bool) -> None:
    exchange = _Exchange(driver)
    actions: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()

    def read() -> None:
        while action := exchange.read():
            actions.put(action)
        actions.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        await driver.go_on()
        try:
            wait = (True, _POLL_SECONDS)
            action = await asyncio.to_thread(actions.get, *wait) if is_async else actions.get(*wait)
        except queue.Empty:
            continue
        if action is None:
            return
        result = await _done(exchange.act(action))
        if action["type"] == "hello":
            result["can"] = [name for name, part in [("answer", "allow"), ("interrupt", "stop")] if driver.has(part)]
        exchange.reply(action, result)


class _PageDriver(Driver):
    """Never waits for the page, since conform asks for views meanwhile. `go_on` does what has become possible."""

    def __init__(self, source: Any, parts: dict[str, Any]) -> None:
        self.source, self.parts = source, parts
        self.page: Any = None
        self.clicks: list[str] = []
        self.prompts: list[str] = []
        self.is_typed, self.empties_input = False, False
        self.sent_at: float | None = None

    def has(self, name: str) -> bool:
        return self.parts[name] is not None

    def find(self, name: str) -> Any:
        part = self.parts[name]
        return self.page.locator(part) if isinstance(part, str) else part(self.page) if callable(part) else part

    async def usable(self, name: str) -> Any:
        """The first match that a person could use now. A transcript may keep the buttons of earlier requests."""
        at = await _done(self.find(name).evaluate_all(_FIRST_USABLE)) if self.has(name) else -1
        return self.find(name).nth(at) if at >= 0 else None

    async def open(self, cli: str, cwd: str) -> None:
        self.page = await _done(self.source(cli, cwd)) if callable(self.source) else self.source
        if not hasattr(self.page, "locator"):
            raise TypeError("serve_page needs a Playwright page, or a function that returns one")

    def prompt(self, text: str) -> None:
        self.prompts.append(text)

    def answer(self, call: str, decision: Decision) -> None:
        self.clicks.append("allow" if decision.allow else "deny")

    def interrupt(self) -> None:
        self.clicks.append("stop")

    async def view(self) -> View:
        return {
            "screen": "\n".join(await _done(self.find("transcript").all_inner_texts())),
            "permissions": ["allow"] if await self.usable("allow") else [],
            "state": "streaming" if await self.usable("busy") else "ready",
        }

    async def go_on(self) -> None:
        if self.clicks and (button := await self.usable(self.clicks[0])):
            del self.clicks[0]
            await _done(button.click())
        if self.sent_at is not None:
            await self.see_if_taken(self.sent_at)
        if self.prompts and not self.is_typed and (box := await self.usable("input")):
            await _done(box.fill(self.prompts[0]))
            self.is_typed = True
        if (
            self.is_typed
            and self.sent_at is None
            and (to := await self.usable("send" if self.has("send") else "input"))
        ):
            await _done(to.click() if self.has("send") else to.press("Enter"))
            self.sent_at = time.monotonic()

    async def see_if_taken(self, sent_at: float) -> None:
        """An app may take no prompt during a turn. The person then tries again."""
        values = await _done(self.find("input").evaluate_all("all => all.map(it => it.value ?? it.innerText)"))
        is_gone = all(value.strip() != self.prompts[0].strip() for value in values)
        if is_gone or time.monotonic() > sent_at + _TAKEN_SECONDS:
            if is_gone or not self.empties_input:
                del self.prompts[0]
                self.is_typed = False
            self.sent_at, self.empties_input = None, self.empties_input or is_gone
