"""A full-screen terminal app, with a title, a sidebar, a gutter and a clock."""

import codecs
import itertools
import os
import sys
import termios
import textwrap
import time
import tty

from chat import QUIRKS, Chat

typed = ""
began = time.monotonic()


def write(text: str) -> None:
    os.write(1, text.encode(errors="replace"))


def draw() -> None:
    rows = []
    for label, text in chat.rows():
        shown = "".join(character if character.isprintable() else " " for character in text[-4000:])
        rows += [f"{label:12} │ {line}" for line in textwrap.wrap(shown, 28)]
    rows = rows[-(6 if "low" in QUIRKS else 90) :]
    said = [block.text[:26] for block in chat.blocks if block.kind in ("prompt", "text") and block.text.isascii()]
    sidebar = ["Chats", *(" ".join(text.split()) for text in said[:1] + said[1:][-1:])]
    rows = [f"{left:26} ┃ {right}" for left, right in itertools.zip_longest(sidebar, rows, fillvalue="")]
    rows += [f"{chat.question()} [y/n]"] if chat.question() else []
    rows += [f"{'⠋ working' if chat.is_busy() else 'idle'} · {time.monotonic() - began:.1f}s", f"> {typed}"]
    write("\x1b[H\x1b[2J" + "\r\n".join(rows))
    if "quits" in QUIRKS and chat.session_id and chat.cli is None:
        os._exit(1)


def press(key: str) -> None:
    global typed
    if key == "\x1b":
        chat.stop()
    elif chat.permissions and key in "yn":
        chat.answer(allow=key == "y")
    elif chat.busy and "deaf-in-turns" in QUIRKS:
        pass
    elif key != "\r":
        typed += key
    elif typed and not (chat.busy and "no-enter-in-turns" in QUIRKS):
        chat.prompt(typed)
        typed = ""


if "login" in QUIRKS:
    while True:
        input("Please log in. Your token: ")
if "splash" in QUIRKS:
    write("Loading…")
    time.sleep(3)
chat = Chat(draw)
# This drops what was typed before.
tty.setraw(0, termios.TCSAFLUSH)
write("\x1b[?1049h")
draw()
decoder = codecs.getincrementaldecoder("utf-8")()
while keys := os.read(sys.stdin.fileno(), 4096):
    with chat.lock:
        for key in decoder.decode(keys):
            press(key)
        draw()
