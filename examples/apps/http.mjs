// A driver for an OpenAI-compatible server:  conform test --driver 'node http.mjs ./server --port $CONFORM_PORT'
import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "claude-conform";

const address = `http://127.0.0.1:${process.env.CONFORM_PORT}/v1`;
let screen = "";
let turn = Promise.resolve();

/** @param {string} content */
async function ask(content) {
  const body = JSON.stringify({ model: "sonnet", stream: true, messages: [{ role: "user", content }] });
  const reply = await fetch(`${address}/chat/completions`, { method: "POST", body, headers: { "content-type": "application/json" } });
  const events = [...(await reply.text()).matchAll(/^(?:data: )?(\{.*)/gm)].map((found) => JSON.parse(found[1]));
  screen += `${events.map((event) => event.error?.message ?? event.choices[0]?.delta.content ?? "").join("")}\n`;
}

await serve({
  shows: ["screen"],
  async open() {
    spawn(process.argv[2], process.argv.slice(3), { stdio: ["ignore", 2, 2] }).unref();
    while (!(await fetch(`${address}/models`).catch(() => null))) await sleep(100);
  },
  prompt: (text) => (turn = turn.then(() => ask(text))),
  view: () => ({ screen }),
});
