"""conform runs your client through this file. Each method does to it what a person would, and may be async.

Fill them in. Remove what your client can't do or doesn't show, since conform judges all that is left.
"""

from typing import NoReturn

from claude_conform import Decision, Driver, View, serve


def todo(what: str) -> NoReturn:
    raise NotImplementedError(f"fill in conform/driver.py, so that it {what}")


class ClientDriver(Driver):
    # The parts of the view that your client has. `conform schema driver` lists more, such as "streaming".
    # If it has only visible text to give, write ("screen",), and have view() return {"screen": text}.
    shows = ("prompts", "text", "tools", "permissions", "state", "error")

    def open(self, cli: str, cwd: str) -> None:
        """`cli` is also first on PATH as `claude`, and the official SDK is led to it."""
        todo(f"opens a session that starts {cli} in {cwd}")

    def prompt(self, text: str) -> None:
        """This can come during a turn. Do not wait for the answer, unless you make it `async`."""
        todo(f"sends the prompt: {text}")

    def view(self) -> View:
        """Take each part from your client's own state, as it is now."""
        return {
            # Oldest first: {"kind": "prompt" or "text", "text": …}, and {"kind": "tool", "id": …, "result": …}.
            "blocks": todo("gives the transcript"),
            # The ids of the tool calls that the person is asked about.
            "permissions": [],
            # "ready", or "streaming" during a turn.
            "state": "ready",
            # The words that are shown if the last turn failed.
            "error": None,
        }

    def answer(self, call: str, decision: Decision) -> None:
        """The decision has `allow`, and perhaps a `message`, or the `answers` to the model's questions."""
        todo(f"{'allows' if decision.allow else 'denies'} the tool call {call}, or remove answer()")

    def interrupt(self) -> None:
        todo("presses Stop, or remove interrupt()")

    def resume(self, cli: str, cwd: str) -> None:
        todo(f"ends the CLI and continues its session with {cli} in {cwd}, or remove resume()")

    def close(self) -> None:
        todo("ends the session, and waits for its CLI to exit")

    # More is judged with set_model(model), set_mode(mode), prompt_with(text, attachments) and configure(options).


serve(ClientDriver())
