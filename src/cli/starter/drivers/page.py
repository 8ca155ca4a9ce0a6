"""conform opens your app through this file, types into it, and reads its visible text. The arguments start your server."""

import atexit
import contextlib
import os
import subprocess
import sys
import time

from claude_conform import serve_page
from playwright.sync_api import Error, Page, sync_playwright

# With none of these, Playwright takes the browser that it has installed.
BROWSERS = [
    "/usr/bin/chromium",
    "/usr/bin/google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files (x86)/Microsoft/Edge/Application/msedge.exe",
]


def open_page(cli: str, cwd: str) -> Page:
    port = os.environ["CONFORM_PORT"]
    server = subprocess.Popen(sys.argv[1:], env={**os.environ, "PORT": port})
    # A server outlives its page, and would keep its CLI running.
    atexit.register(server.terminate)
    page = playwright.chromium.launch(executable_path=next(filter(os.path.exists, BROWSERS), None)).new_page()
    limit = time.monotonic() + 45
    while time.monotonic() < limit:
        with contextlib.suppress(Error):
            page.goto(f"http://localhost:{port}")
            return page
        page.wait_for_timeout(200)
    raise TimeoutError(f"nothing answers on port {port}; have your server listen on the port in the variable PORT")


with sync_playwright() as playwright:
    # Each part is a selector. Scenarios that need a button are skipped without it.
    serve_page(
        open_page,
        input="textarea, input[type=text], input:not([type]), [contenteditable=true]",
        transcript="body",
        # send='role=button[name="Send"]',
        # stop='role=button[name="Stop"]',
        # allow='role=button[name="Allow"]',
        # deny='role=button[name="Deny"]',
        # What the page shows besides answers, of "prompts", "streaming", "thinking", "tools", "subagents" and "error".
        shows=[],
    )
