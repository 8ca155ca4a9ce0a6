"""A stand-in for the CLI that plays a capture."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from ._binary import binary


class Play(Protocol):
    """The type of the pytest fixture `conform_play`. It takes what `play` takes, and returns the stand-in's path."""

    def __call__(
        self,
        capture: str | os.PathLike[str],
        *,
        faults: Sequence[str] = (),
        seed: int | None = None,
        lenient: bool = False,
        pace: bool = False,
        timeout: float | None = None,
    ) -> str: ...


@contextmanager
def play(
    capture: str | os.PathLike[str],
    *,
    faults: Sequence[str] = (),
    seed: int | None = None,
    lenient: bool = False,
    pace: bool = False,
    timeout: float | None = None,
) -> Iterator[str]:
    """Gives the path of a stand-in that plays the capture. The options are those of `conform shim --play`.

    At the end of the block, it raises AssertionError unless the client kept to the capture and played all of it.
    """
    flags = [f"--play={os.fspath(capture)}", *(f"--fault={fault}" for fault in faults)]
    flags += [f"--{name}={value}" for name, value in [("seed", seed), ("timeout", timeout)] if value is not None]
    flags += [f"--{name}" for name, is_set in [("lenient", lenient), ("pace", pace)] if is_set]
    # Windows can't remove a stand-in that a failed test has left running.
    with tempfile.TemporaryDirectory(prefix="conform-", ignore_cleanup_errors=True) as folder:
        written = _shim(folder, *flags)
        if written.returncode != 0:
            raise RuntimeError(written.stderr.strip())
        sys.stderr.write(written.stderr)
        try:
            yield written.stdout.rstrip("\r\n")
        except Exception:
            # A departure is often why the client failed.
            sys.stderr.write(_faults(folder))
            raise
        if report := _faults(folder):
            raise AssertionError(report)


def _shim(*args: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([binary(), "shim", *args], capture_output=True, encoding="utf-8", check=False)


def _faults(folder: str) -> str:
    verified = _shim(folder, "--verify")
    return "" if verified.returncode == 0 else verified.stdout + verified.stderr or "conform was killed"
