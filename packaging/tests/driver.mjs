// A small client with a driver that uses the package's loop.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { serve } from "claude-conform";

const FLAGS = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
FLAGS.push("--permission-prompt-tool", "stdio", "--include-partial-messages");

/** @type {import("claude-conform").Block[]} */
const blocks = [];
const asking = new Map();
/** @type {import("node:child_process").ChildProcessWithoutNullStreams} */
let child;
let sessionId = "";
/** @type {Promise<unknown>} */
let ended;

/** @param {object} message */
const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);

/** @param {string} cli @param {string} cwd @param {string[]} flags */
function open(cli, cwd, ...flags) {
  child = spawn(cli, [...FLAGS, ...flags], { cwd });
  ended = once(child, "close");
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    console.log("This must not disturb the exchange.");
    sessionId = message.session_id ?? sessionId;
    if (message.type === "control_request") asking.set(message.request.tool_use_id, message);
    for (const part of message.type === "assistant" ? message.message.content : []) {
      if (part.type === "text") blocks.push({ kind: "text", text: part.text });
    }
  });
}

async function close() {
  child.stdin.end();
  await ended;
}

await serve({
  shows: ["text", "permissions"],
  open,
  close,
  async prompt(text) {
    send({ type: "user", message: { role: "user", content: text } });
    await ended;
  },
  answer(call, { allow, message }) {
    const { request_id, request } = asking.get(call);
    const response = allow ? { behavior: "allow", updatedInput: request.input } : { behavior: "deny", message };
    asking.delete(call);
    send({ type: "control_response", response: { subtype: "success", request_id, response } });
  },
  interrupt: () => send({ type: "control_request", request_id: "stop", request: { subtype: "interrupt" } }),
  resume: (cli, cwd) => close().then(() => open(cli, cwd, "--resume", sessionId)),
  view: () => ({ blocks, permissions: [...asking.keys()] }),
});
