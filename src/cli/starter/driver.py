"""conform runs your client through this file. Fill in the three methods, and run: conform test --cli npm:latest"""

from claude_conform import Driver, View, serve


class ClientDriver(Driver):
    # The parts of the view that your client has. `conform schema driver` lists them.
    shows = ("text",)

    def open(self, cli: str, cwd: str) -> None:
        """Start a session of your client in the folder `cwd`. It must run `cli` in place of `claude`."""
        raise NotImplementedError("fill in conform/driver.py, so that it starts your client")

    def prompt(self, text: str) -> None:
        """Send the prompt, as if a person had typed it. Do not wait for the answer, unless this is `async`."""
        raise NotImplementedError("fill in conform/driver.py, so that your client sends the prompt")

    def view(self) -> View:
        """Return what your client shows now, such as {"blocks": [{"kind": "text", "text": "Good morning."}]}."""
        return {"blocks": []}

    # More scenarios run if you add answer(call, decision), interrupt(), resume(cli, cwd) and close().


serve(ClientDriver())
