"""`python -m claude_conform` is `conform`, for an environment whose scripts are not on PATH."""

import os
import subprocess
import sys

from . import binary

command = [binary(), *sys.argv[1:]]
if sys.platform == "win32":
    # There, `exec` returns to the shell at once.
    sys.exit(subprocess.call(command))
else:
    os.execv(command[0], command)
