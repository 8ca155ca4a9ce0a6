"""The example client, with a place for a bug to step in."""

import json

from client import Client, Json


class Buggy(Client):
    """A subclass has one bug, which its docstring tells."""

    def received(self, line: str) -> None:
        self.handle(json.loads(line))

    def handle(self, message: Json) -> None:
        super().received(json.dumps(message))


def need(holds: object) -> None:
    """Dies, as a strict parser does."""
    if not holds:
        raise ValueError("unexpected message")
