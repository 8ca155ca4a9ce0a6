"""A terminal app that reads a line, shows a spinner, and prints the answer."""

import time

from chat import Chat

chat = Chat(lambda: None)
while True:
    chat.prompt(input("> "))
    printed = len(chat.blocks)
    while chat.is_busy():
        print("\r\x1b[K⠋ working", end="", flush=True)
        time.sleep(0.02)
    print("\r\x1b[K", *(block.text for block in chat.blocks[printed:]), sep="\n")
