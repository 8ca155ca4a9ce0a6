"""Helpers for testing a client of the Claude Code CLI with conform."""

from ._binary import binary
from ._driver import Block, Decision, Driver, Lacks, Options, Shows, View, serve
from ._page import serve_page
from ._stand_in import Play, play

__all__ = [
    "Block",
    "Decision",
    "Driver",
    "Lacks",
    "Options",
    "Play",
    "Shows",
    "View",
    "binary",
    "play",
    "serve",
    "serve_page",
]
