// Connects the client to conform. In this folder, run `npm install` and `npx tsc`, and then from the project's:
//   conform replay captures --adapter 'node examples/typescript/dist/adapter.js'

import { createInterface } from "node:readline";
import { Client, type Entry } from "./client.js";

const shows = ["prompts", "text", "thinking", "thinking-tokens", "tools", "subagents", "compacting", "state", "permissions"];
shows.push("outcome", "cost", "session", "tasks", "structured-output");
shows.push("tool-details", "error", "context", "mode", "model", "images");
const lacks = ["silence-timeout", "early-compacting", "reload"];
const answer = (value: object): void => console.log(JSON.stringify(value));

let client = new Client();
const judged = new WeakSet<Entry>();

function flat(entries: Entry[], parent?: string): { entry: Entry; parent?: string }[] {
  return entries.flatMap((entry) => [{ entry, parent }, ...(entry.kind === "tool" ? flat(entry.children, entry.id) : [])]);
}

function view(): object {
  const blocks = flat(client.entries)
    .filter(({ entry }) => !judged.has(entry))
    .map(({ entry, parent }) => ({ ...entry, parent, foldout: entry.kind === "thinking" && entry.text !== "" }));
  const state = client.permissions.size > 0 ? "waiting-permission" : client.busy ? "streaming" : "ready";
  const { compacting, outcome, cost: cost_usd, sessionId: session_id, structuredOutput: structured_output } = client;
  const { error, contextTokens: context_tokens, mode: permission_mode, model } = client;
  const lists = { permissions: [...client.permissions], tasks: [...client.tasks] };
  return { state, compacting, blocks, outcome, cost_usd, session_id, structured_output, error, context_tokens, permission_mode, model, ...lists };
}

for await (const line of createInterface({ input: process.stdin })) {
  const event = JSON.parse(line) as { type: string; id: number; line: string };
  if (event.type === "hello") answer({ version: 1, shows, lacks });
  if (event.type === "view") answer({ id: event.id, view: view() });
  if (event.type === "reset" || event.type === "switch") client = new Client();
  if (event.type === "forget") flat(client.entries).forEach(({ entry }) => judged.add(entry));
  if (event.type === "sent") client.sent(event.line);
  if (event.type === "received") client.received(event.line);
  if (["start", "exit", "shutdown"].includes(event.type)) client.endProcess();
}
