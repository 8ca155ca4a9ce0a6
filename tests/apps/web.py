"""A web app, on the port in CONFORM_PORT. It takes no prompt during a turn."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from chat import Chat

PAGE = """<!doctype html><meta charset="utf-8"><main></main>
<p id="asking" hidden><span></span> <button id="allow">Allow</button> <button id="deny">Deny</button></p>
<textarea></textarea> <button id="stop" hidden>Stop</button>
<script>
const $ = (selector) => document.querySelector(selector);
const post = (path, body) => fetch(path, { method: "POST", body });
for (const name of ["allow", "deny", "stop"]) $(`#${name}`).onclick = () => post(name, "");
$("textarea").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  if (!$("#stop").hidden) return;
  post("prompt", event.target.value);
  event.target.value = "";
};
(async () => {
  for (;;) {
    const { rows, question, busy } = await (await post("state", "")).json();
    const row = ([label, text]) => Object.assign(document.createElement("p"), { textContent: `${label}: ${text}` });
    $("main").replaceChildren(...rows.map(row));
    [$("#asking span").textContent, $("#asking").hidden, $("#stop").hidden] = [question, !question, !busy];
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
})();
</script>"""

chat = Chat(lambda: None)


class Handler(BaseHTTPRequestHandler):
    def reply(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        self.reply("text/html", PAGE)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        with chat.lock:
            match self.path:
                case "/prompt":
                    chat.prompt(body)
                case "/stop":
                    chat.stop()
                case "/allow" | "/deny":
                    chat.answer(allow=self.path == "/allow")
            state = {"rows": chat.rows(), "question": chat.question(), "busy": chat.is_busy()}
        self.reply("application/json", json.dumps(state))

    def log_message(self, *_: object) -> None:
        pass


ThreadingHTTPServer(("127.0.0.1", int(os.environ["CONFORM_PORT"])), Handler).serve_forever()
