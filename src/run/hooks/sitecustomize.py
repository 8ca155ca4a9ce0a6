"""conform has Python load this before the client. It leads a start of the CLI in the SDK's package to the stand-in."""

from __future__ import annotations

import functools
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
NAME = "claude.exe" if os.name == "nt" else "claude"
STAND_IN = os.path.join(os.path.dirname(FOLDER), "bin", NAME)


def led(command: Any) -> Any:
    """The command, with the stand-in in place of the packaged CLI."""
    if isinstance(command, (list, tuple)) and command:
        program = led(command[0])
        return [program, *command[1:]] if program is STAND_IN else command
    is_path = isinstance(command, (str, bytes, os.PathLike))
    is_packaged = is_path and os.path.normpath(os.fsdecode(command)).split(os.sep)[-2:] == ["_bundled", NAME]
    return STAND_IN if is_packaged else command


def hook_subprocess(module: Any) -> None:
    original = module.Popen.__init__

    @functools.wraps(original)
    def start(self: object, args: Any, *more: Any, **options: Any) -> None:
        original(self, led(args), *more, **options)

    module.Popen.__init__ = start


def hook_anyio(module: Any) -> None:
    """The SDK starts the CLI with this, which under uvloop never comes to `subprocess`."""
    original = module.open_process

    @functools.wraps(original)
    async def open_process(command: Any, *more: Any, **options: Any) -> Any:
        return await original(led(command), *more, **options)

    module.open_process = open_process


HOOKS = {"subprocess": hook_subprocess, "anyio": hook_anyio}


class Finder:
    """Hooks a module once the client has imported it."""

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in HOOKS else None
        loader: Any = spec and spec.loader
        if not hasattr(loader, "exec_module"):
            return None
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            # An archive has one loader for all its modules.
            if module.__name__ == name:
                HOOKS[name](module)

        loader.exec_module = exec_module
        return spec


for imported in HOOKS.keys() & sys.modules.keys():
    HOOKS[imported](sys.modules[imported])
sys.meta_path.insert(0, Finder())

# This file hides any other of its name, which must still run.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
hidden = PathFinder.find_spec(__name__)
if hidden and hidden.loader:
    sys.modules[__name__] = module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules[__name__])
