// A driver for the official TypeScript SDK: conform test --cli npm:2.1.358 --driver 'node driver.mjs'
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { query } from "@anthropic-ai/claude-agent-sdk";

/** @type {{ kind: string, text?: string, id?: string, result?: string }[]} */
const blocks = [];
/** @type {Map<string, (decision: { allow: boolean, message?: string, answers?: object }) => void>} */
const asking = new Map();
let prompts = new PassThrough({ objectMode: true }), session, sessionId = "", reading = Promise.resolve();

/** @type {import("@anthropic-ai/claude-agent-sdk").CanUseTool} */
const canUseTool = (_, input, { toolUseID, signal }) => new Promise((resolve) => {
  signal.addEventListener("abort", () => asking.delete(toolUseID));
  asking.set(toolUseID, ({ allow, message = "Denied.", answers }) => {
    asking.delete(toolUseID);
    resolve(allow ? { behavior: "allow", updatedInput: { ...input, answers } } : { behavior: "deny", message });
  });
});

/** @param {AsyncIterable<import("@anthropic-ai/claude-agent-sdk").SDKMessage>} messages */
async function show(messages) {
  for await (const line of messages) {
    if (line.type === "result") sessionId = line.session_id;
    if ((line.type !== "assistant" && line.type !== "user") || line.parent_tool_use_id) continue;
    for (const part of Array.isArray(line.message.content) ? line.message.content : []) {
      if (part.type === "text" && line.type === "assistant") blocks.push({ kind: "text", text: part.text });
      if (part.type === "tool_use") blocks.push({ kind: "tool", id: part.id, text: part.name });
      if (part.type === "tool_result") blocks.forEach((call) => call.id === part.tool_use_id && (call.result = "done"));
    }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const action = JSON.parse(line), say = (/** @type {object} */ answer) => console.log(JSON.stringify(answer));
  if (action.type === "hello") say({ version: 1, shows: ["text", "tools", "permissions"], can: ["answer", "interrupt", "resume"] });
  if (action.type === "open" || action.type === "close") await (prompts.end(), reading);
  if (action.type === "open") {
    const options = { pathToClaudeCodeExecutable: action.cli, cwd: action.cwd, canUseTool, includePartialMessages: true };
    prompts = new PassThrough({ objectMode: true });
    session = query({ prompt: prompts, options: { ...options, resume: action.resume ? sessionId : undefined } });
    reading = show(session).catch((error) => void blocks.push({ kind: "note", text: error.message }));
  }
  if (action.type === "prompt") prompts.write({ type: "user", message: { role: "user", content: action.text }, parent_tool_use_id: null });
  if (action.type === "answer") asking.get(action.call)?.(action);
  if (action.type === "interrupt") session?.interrupt().catch(console.error);
  if (action.type === "view") say({ id: action.id, view: { blocks, permissions: [...asking.keys()] } });
}
