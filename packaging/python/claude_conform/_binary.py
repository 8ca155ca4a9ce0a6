"""Finds the executable that was installed with this package."""

from importlib import metadata
from pathlib import Path


def binary() -> str:
    """The path of the `conform` command."""
    for file in metadata.files("claude-conform") or []:
        if file.name in ("conform", "conform.exe"):
            return str(Path(file.locate()).resolve())
    raise FileNotFoundError("the package claude-conform lacks its executable; install it again")
