"""The example adapter, around a client with one bug:  python3 adapter.py WaitsForNotification

The name may also be that of a sound client. With no argument it lists the bugs, a line each: the group and the name.
"""

import runpy
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "python"
sys.dont_write_bytecode = True
sys.path.append(str(EXAMPLE))

import client
import reported
import seeded
import sound
from base import Buggy

BUGS = {bug.__name__: bug for bug in Buggy.__subclasses__()}

if len(sys.argv) == 1:
    for group in (reported, seeded):
        print("\n".join(f"{group.__name__} {name}" for name, bug in BUGS.items() if bug.__module__ == group.__name__))
else:
    vars(client)["Client"] = BUGS.get(sys.argv[1]) or vars(sound)[sys.argv[1]]
    runpy.run_path(str(EXAMPLE / "adapter.py"))
