import os
import socket
import subprocess
import sys

from claude_conform import serve_page
from playwright.sync_api import sync_playwright

subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr)
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM")).new_page()
    while socket.socket().connect_ex(("127.0.0.1", int(os.environ["CONFORM_PORT"]))):
        page.wait_for_timeout(200)
    page.goto(f"http://127.0.0.1:{os.environ['CONFORM_PORT']}")
    serve_page(page, input="textarea", transcript="main", stop="#stop", allow="#allow", deny="#deny")
