"""Asks Claude one question, and prints the answer. It has the bug that docs/tutorial.md finds."""

import json
import subprocess
import sys

FLAGS = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"]

answer = ""
with subprocess.Popen(["claude", "-p", sys.argv[1], *FLAGS], stdout=subprocess.PIPE, encoding="utf-8") as cli:
    for line in cli.stdout or []:
        message = json.loads(line)
        if message["type"] == "stream_event":
            answer += message["event"].get("delta", {}).get("text", "")
        elif message["type"] == "result":
            print(answer)
