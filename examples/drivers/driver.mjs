// A driver for the official TypeScript SDK: conform test --cli npm:2.1.358 --driver 'node driver.mjs'
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { query } from "@anthropic-ai/claude-agent-sdk";

/** @typedef {{ kind: string, text: string, id?: string, [more: string]: unknown }} Block */
const shows = ["prompts", "text", "streaming", "tools", "tool-details", "images", "permissions", "state", "error", "context", "mode", "model"];
const can = ["answer", "always-allow", "attach", "interrupt", "resume", "set-mode", "set-model"];
const options = ["model", "thinking", "system_prompt", "subagent_models"];
/** How long the CLI may take to stop a turn, and to exit. */
const STOP_MS = 10_000, EXIT_MS = 3000;
/** @type {{ blocks: Block[], [more: string]: unknown }} */
const view = { state: "starting", blocks: [] };
/** @type {Block[]} The text that has been streamed and not finalized. */
let drafts = [];
/** @type {Map<string, (decision: { allow: boolean, always?: boolean, message?: string, answers?: object }) => void>} */
const asking = new Map();
/** @type {import("@anthropic-ai/claude-agent-sdk").Options} What the next process starts with. */
let settings = {};
/** @type {import("@anthropic-ai/claude-agent-sdk").Query | undefined} There is none once its process has ended. */
let session;
/** @type {NodeJS.Timeout | undefined} */
let stopTimer;
let prompts = new PassThrough({ objectMode: true }), reading = Promise.resolve();
let sessionId = "", messageId = "", isInTurn = false, hasText = false;

/** @type {import("@anthropic-ai/claude-agent-sdk").CanUseTool} */
const canUseTool = (_, input, { toolUseID, signal, suggestions }) => new Promise((resolve) => {
  signal.addEventListener("abort", () => asking.delete(toolUseID));
  asking.set(toolUseID, ({ allow, always, message = "Denied.", answers }) => {
    asking.delete(toolUseID);
    const updatedPermissions = always ? suggestions : undefined;
    resolve(allow ? { behavior: "allow", updatedInput: { ...input, answers }, updatedPermissions } : { behavior: "deny", message });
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

/** @param {string} state @param {unknown} error */
function endTurn(state, error) {
  Object.assign(view, { state, error });
  [drafts, isInTurn, hasText] = [[], false, false];
  clearTimeout(stopTimer);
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
      hasText ||= part.type === "text";
      if (part.type === "text" && drafts.length > 0) drafts.splice(0, 1)[0].text = part.text;
      else if (part.type === "text") view.blocks.push({ kind: "text", text: part.text });
      else if ("input" in part) view.blocks.push({ kind: "tool", id: part.id, text: part.name, name: part.name, input: part.input });
      else if ("tool_use_id" in part) showResult(part);
    }
  } else if (line.type === "user" && Array.isArray(line.message.content)) {
    for (const part of line.message.content) if (part.type === "tool_result") showResult(part);
  } else if (line.type === "system") {
    if (line.subtype === "init") [view.state, view.model, sessionId, isInTurn] = ["streaming", line.model, line.session_id, true];
    if (line.subtype === "session_state_changed" && line.state === "idle" && isInTurn) endTurn("ready", "The turn ended with no result.");
    if ("permissionMode" in line) view.permission_mode = line.permissionMode;
  } else if (line.type === "result") {
    const reason = line.subtype === "success" ? line.result : line.errors.join("\n") || line.subtype;
    if (!line.is_error && !hasText && reason) view.blocks.push({ kind: "text", text: reason });
    endTurn("ready", line.is_error && !line.terminal_reason?.startsWith("aborted") ? reason : null);
  }
}

/** @param {AsyncIterable<import("@anthropic-ai/claude-agent-sdk").SDKMessage>} messages */
async function read(messages) {
  try {
    for await (const line of messages) show(line);
    endTurn("ready", view.state === "streaming" ? "The CLI ended before its answer." : view.error);
  } catch (error) {
    endTurn("errored", String(error));
  }
  session = undefined;
  asking.clear();
}

function start() {
  prompts = new PassThrough({ objectMode: true });
  session = query({ prompt: prompts, options: { ...settings, resume: sessionId || undefined } });
  reading = read(session);
}

/** Closes stdin. If that is not enough, the SDK's `close` goes on to SIGTERM and SIGKILL. */
async function end() {
  const timer = setTimeout(() => session?.close(), EXIT_MS);
  prompts.end();
  await reading;
  clearTimeout(timer);
}

/** @param {{ cli: string, cwd: string, options?: Record<string, any> }} action */
function configure({ cli, cwd, options: { model, thinking, system_prompt, subagent_models = {} } = {} }) {
  // The CLI takes no agent that lacks a description or a prompt.
  const agent = { description: "Does what it is asked.", prompt: "Do the task, and report briefly." };
  settings = {
    pathToClaudeCodeExecutable: cli, cwd, canUseTool, includePartialMessages: true, model,
    thinking: thinking && { type: "adaptive", display: thinking },
    systemPrompt: system_prompt && { type: "preset", preset: "claude_code", append: system_prompt },
    agents: Object.fromEntries(Object.entries(subagent_models).map(([name, model]) => [name, { ...agent, model }])),
  };
}

/** @param {string} path */
function attachment(path) {
  const kind = extname(path).slice(1).replace("jpg", "jpeg"), data = readFileSync(path, "base64");
  const [type, media_type] = kind === "pdf" ? ["document", "application/pdf"] : ["image", `image/${kind}`];
  return { type, source: { type: "base64", media_type, data } };
}

/** @param {{ text: string, attachments?: string[] }} action */
function prompt({ text, attachments = [] }) {
  if (!session) start();
  view.state = "streaming";
  view.blocks.push({ kind: "prompt", text, images: attachments.length });
  const content = attachments.length > 0 ? [...attachments.map(attachment), { type: "text", text }] : text;
  prompts.write({ type: "user", message: { role: "user", content }, parent_tool_use_id: null });
}

/** @param {Promise<unknown> | undefined} request @param {object} change What later processes start with, once the CLI agrees. */
function choose(request, change) {
  const refused = (/** @type {Error} */ error) => view.blocks.push({ kind: "note", text: error.message });
  Promise.resolve(request).then(() => Object.assign(settings, change), refused);
}

for await (const line of createInterface({ input: process.stdin })) {
  const action = JSON.parse(line), say = (/** @type {object} */ answer) => console.log(JSON.stringify(answer));
  if (action.type === "hello") say({ version: 1, shows, can, options });
  if (action.type === "open" || action.type === "close") await end();
  if (action.type === "open") {
    configure(action);
    start();
  }
  if (action.type === "prompt") prompt(action);
  if (action.type === "answer") asking.get(action.call)?.(action);
  if (action.type === "set-model") choose(session?.setModel(action.model), { model: action.model });
  if (action.type === "set-mode") choose(session?.setPermissionMode(action.mode), { permissionMode: action.mode });
  if (action.type === "interrupt" && view.state === "streaming") {
    // A CLI that is wedged answers nothing, so the request is not waited for.
    session?.interrupt().catch(console.error);
    clearTimeout(stopTimer);
    stopTimer = setTimeout(() => session?.close(), STOP_MS);
  }
  if (action.type === "view") say({ id: action.id, view: { ...view, permissions: [...asking.keys()] } });
}
