"""Clients that only draw things differently, and so must pass."""

import json

from client import Block, Client, Json


class Sound(Client):
    """A subclass has one habit, which its docstring tells."""


class LabelsAndCursor(Sound):
    """Names the speaker, draws a cursor while text streams, and says where it was cut off."""

    def stream(self, event: Json) -> None:
        for draft in self.drafts:
            draft.text = draft.text.removeprefix("Claude: ").removesuffix("▌")
        super().stream(event)
        for draft in (draft for draft in self.drafts if draft.kind == "text"):
            draft.text = f"Claude: {draft.text}▌"

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        super().finalize(kind, f"Claude: {text}" if kind == "text" else text, parent)

    def end_turn(self) -> None:
        for draft in (draft for draft in self.drafts if draft.kind == "text"):
            draft.text = draft.text.removesuffix("▌") + " [interrupted]"
        super().end_turn()


class TellsMore(Sound):
    """Shows a failure as text, adds notes of its own, and cuts results short."""

    def tool_result(self, part: Json) -> None:
        super().tool_result(part)
        for block in self.blocks:
            if block.result and len(block.result) > 20:
                block.result = block.result[:16] + "…"

    def result(self, message: Json) -> None:
        super().result(message)
        self.add(Block("text", f"Error: {self.error}") if self.error else Block("note", "Done."))


class ShortMessages(Sound):
    """Sends each paragraph as a message of its own, of at most 2,000 characters."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        paragraphs = text.split("\n\n") if kind == "text" and len(self.drafts) < 2 else [text]
        for piece in [it[at : at + 2000] for it in paragraphs for at in range(0, len(it), 2000)] or [text]:
            super().finalize(kind, piece, parent)


class ShowsAnswers(Sound):
    """Shows the person's answers to a question as the person's words."""

    def sent(self, line: str) -> None:
        super().sent(line)
        decision = json.loads(line).get("response", {}).get("response") or {}
        for question, answer in decision.get("updatedInput", {}).get("answers", {}).items():
            self.add(Block("prompt", f"{question} {answer}"))


class WindowsLines(Sound):
    """Ends the lines of an answer with CRLF."""

    def finalize(self, kind: str, text: str, parent: str | None) -> None:
        super().finalize(kind, text if "\r" in text else text.replace("\n", "\r\n"), parent)
