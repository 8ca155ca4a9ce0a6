// A driver for the official TypeScript SDK: conform test --cli npm:2.1.358 --driver 'node driver.mjs'
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { query } from "@anthropic-ai/claude-agent-sdk";

/** @typedef {{ kind: string, text: string, id?: string, [more: string]: unknown }} Block */
const shows = ["prompts", "text", "streaming", "tools", "tool-details", "images", "permissions", "state", "error", "context", "mode", "model"];
/** @type {{ blocks: Block[], [more: string]: unknown }} */
const view = { state: "starting", blocks: [] };
/** @type {Block[]} The text that has been streamed and not finalized. */
let drafts = [];
/** @type {Map<string, (decision: { allow: boolean, message?: string, answers?: object }) => void>} */
const asking = new Map();
let prompts = new PassThrough({ objectMode: true }), session, sessionId = "", messageId = "", reading = Promise.resolve();

/** @type {import("@anthropic-ai/claude-agent-sdk").CanUseTool} */
const canUseTool = (_, input, { toolUseID, signal }) => new Promise((resolve) => {
  signal.addEventListener("abort", () => asking.delete(toolUseID));
  asking.set(toolUseID, ({ allow, message = "Denied.", answers }) => {
    asking.delete(toolUseID);
    resolve(allow ? { behavior: "allow", updatedInput: { ...input, answers } } : { behavior: "deny", message });
  });
});

/** @param {string} id */
function enterMessage(id) {
  // What another message streamed and never finalized was a failed attempt.
  if (id !== messageId) [view.blocks, drafts] = [view.blocks.filter((block) => !drafts.includes(block)), []];
  messageId = id;
}

/** @param {{ tool_use_id: string, content?: unknown, is_error?: boolean }} result */
function showResult({ tool_use_id, content, is_error }) {
  const parts = Array.isArray(content) ? content : [{ type: "text", text: typeof content === "string" ? content : "" }];
  Object.assign(view.blocks.find((block) => block.id === tool_use_id) ?? {}, {
    result: parts.flatMap((part) => part.text ?? []).join("\n"),
    images: parts.filter((part) => ["image", "document"].includes(part.type)).length,
    failed: is_error || "error_code" in Object(content),
  });
}

/** @param {import("@anthropic-ai/claude-agent-sdk").SDKMessage} line */
function show(line) {
  if ("parent_tool_use_id" in line && line.parent_tool_use_id) return;
  if (line.type === "stream_event") {
    const { event } = line;
    if (event.type === "message_start") enterMessage(event.message.id);
    if (event.type === "content_block_start" && event.content_block.type === "text") {
      drafts.push({ kind: "text", text: "" });
      view.blocks.push(...drafts.slice(-1));
    }
    if (event.type === "content_block_delta" && "text" in event.delta) for (const draft of drafts.slice(-1)) draft.text += event.delta.text;
  } else if (line.type === "assistant") {
    const { id, model, usage, content } = line.message;
    enterMessage(id);
    const cached = (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0);
    if (model !== "<synthetic>") view.context_tokens = (usage?.input_tokens ?? 0) + cached;
    for (const part of content) {
      if (part.type === "text" && drafts.length > 0) drafts.splice(0, 1)[0].text = part.text;
      else if (part.type === "text") view.blocks.push({ kind: "text", text: part.text });
      else if ("input" in part) view.blocks.push({ kind: "tool", id: part.id, text: part.name, name: part.name, input: part.input });
      else if ("tool_use_id" in part) showResult(part);
    }
  } else if (line.type === "user" && Array.isArray(line.message.content)) {
    for (const part of line.message.content) if (part.type === "tool_result") showResult(part);
  } else if (line.type === "system") {
    if (line.subtype === "init") Object.assign(view, { state: "streaming", model: line.model });
    if ("permissionMode" in line) view.permission_mode = line.permissionMode;
  } else if (line.type === "result") {
    const reason = line.subtype === "success" ? line.result : line.errors.join("\n") || line.subtype;
    Object.assign(view, { state: "ready", error: line.is_error && !line.terminal_reason?.startsWith("aborted") ? reason : null });
    [sessionId, drafts] = [line.session_id, []];
  }
}

/** @param {AsyncIterable<import("@anthropic-ai/claude-agent-sdk").SDKMessage>} messages */
async function read(messages) {
  try {
    for await (const line of messages) show(line);
    view.state = "ready";
  } catch (error) {
    Object.assign(view, { state: "errored", error: String(error) });
  }
  drafts = [];
  asking.clear();
}

for await (const line of createInterface({ input: process.stdin })) {
  const action = JSON.parse(line), say = (/** @type {object} */ answer) => console.log(JSON.stringify(answer));
  if (action.type === "hello") say({ version: 1, shows, can: ["answer", "interrupt", "resume"] });
  if (action.type === "open" || action.type === "close") await (prompts.end(), reading);
  if (action.type === "open") {
    const options = { pathToClaudeCodeExecutable: action.cli, cwd: action.cwd, canUseTool, includePartialMessages: true };
    prompts = new PassThrough({ objectMode: true });
    session = query({ prompt: prompts, options: { ...options, resume: action.resume ? sessionId : undefined } });
    reading = read(session);
  }
  if (action.type === "prompt") {
    view.state = "streaming";
    view.blocks.push({ kind: "prompt", text: action.text });
    prompts.write({ type: "user", message: { role: "user", content: action.text }, parent_tool_use_id: null });
  }
  if (action.type === "answer") asking.get(action.call)?.(action);
  if (action.type === "interrupt") session?.interrupt().catch(console.error);
  if (action.type === "view") say({ id: action.id, view: { ...view, permissions: [...asking.keys()] } });
}
