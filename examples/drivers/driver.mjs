// A driver for the official TypeScript SDK: conform test --cli npm:2.1.358 --driver 'node driver.mjs'
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { query } from "@anthropic-ai/claude-agent-sdk";

/** @typedef {{ kind: string, text: string, id?: string, [more: string]: unknown }} Block */
const shows = [
  "prompts", "text", "streaming", "thinking", "thinking-tokens", "tools", "tool-details", "images", "subagents", "permissions",
  "state", "compacting", "outcome", "error", "context", "cost", "mode", "model", "session", "tasks", "structured-output",
];
const lacks = ["early-compacting"];
const can = ["answer", "always-allow", "attach", "interrupt", "resume", "set-mode", "set-model"];
const options = ["model", "thinking", "system_prompt", "subagent_models"];
/** How long the CLI may take to stop a turn, and to exit. */
const STOP_MS = 10_000, EXIT_MS = 3000;
/** @type {{ blocks: Block[], [more: string]: unknown }} */
const view = { state: "starting", blocks: [] };
/** @type {Block[]} The text and thinking that have been streamed and not finalized. */
let drafts = [];
/** @type {Set<string>} */
const tasks = new Set();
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
function endTurn(state, error, outcome = error ? "error" : view.outcome) {
  Object.assign(view, { state, error, outcome, compacting: false });
  [drafts, isInTurn, hasText] = [[], false, false];
  clearTimeout(stopTimer);
}

/** @param {import("@anthropic-ai/claude-agent-sdk").SDKPartialAssistantMessage} line */
function stream({ event }) {
  if (event.type === "message_start") enterMessage(event.message.id);
  if (event.type === "content_block_start" && ["text", "thinking"].includes(event.content_block.type)) {
    drafts.push({ kind: event.content_block.type, text: "" });
    view.blocks.push(...drafts.slice(-1));
  }
  const draft = drafts.at(-1);
  if (event.type === "content_block_delta" && draft) {
    if (event.delta.type === "text_delta") draft.text += event.delta.text;
    if (event.delta.type === "thinking_delta") draft.text += event.delta.thinking;
  }
}

/** @param {string} kind @param {string} text @param {string | null} parent */
function finalize(kind, text, parent) {
  const draft = parent ? undefined : drafts.find((it) => it.kind === kind);
  if (draft) [draft.text, drafts] = [text || draft.text, drafts.filter((it) => it !== draft)];
  else view.blocks.push({ kind, text, parent });
}

/** @param {import("@anthropic-ai/claude-agent-sdk").SDKAssistantMessage} line */
function showAssistant({ message: { id, model, usage, content }, parent_tool_use_id: parent }) {
  if (!parent) {
    enterMessage(id);
    hasText ||= content.some((part) => part.type === "text");
    const cached = (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0);
    if (model !== "<synthetic>") view.context_tokens = (usage?.input_tokens ?? 0) + cached;
  }
  for (const part of content) {
    if (part.type === "text") finalize("text", part.text, parent);
    else if (part.type === "thinking") finalize("thinking", part.thinking, parent);
    else if (part.type === "redacted_thinking") view.blocks.push({ kind: "thinking", text: "", redacted: true, parent });
    else if ("input" in part) view.blocks.push({ kind: "tool", id: part.id, text: part.name, name: part.name, input: part.input, parent });
    else if ("tool_use_id" in part) showResult(part);
  }
}

/** @param {Extract<import("@anthropic-ai/claude-agent-sdk").SDKMessage, { type: "system" }>} line */
function showSystem(line) {
  if (line.subtype === "init") [view.state, view.model, sessionId, isInTurn] = ["streaming", line.model, line.session_id, true];
  if (line.subtype === "session_state_changed" && line.state === "idle" && isInTurn) endTurn("ready", "The turn ended with no result.");
  // A change of mode has a null status too, and compaction goes on.
  if ("permissionMode" in line) view.permission_mode = line.permissionMode;
  else if (line.subtype === "status" && line.status !== "requesting") view.compacting = line.status === "compacting";
  if (line.subtype === "compact_boundary") view.compacting = false;
  if (line.subtype === "thinking_tokens") Object.assign(drafts.at(-1) ?? {}, { tokens: line.estimated_tokens });
  if (line.subtype === "task_started") tasks.add(line.task_id);
  if (line.subtype === "task_notification") tasks.delete(line.task_id);
  if (line.subtype === "task_updated" && ["completed", "failed", "killed"].includes(line.patch.status ?? "")) tasks.delete(line.task_id);
}

/** @param {import("@anthropic-ai/claude-agent-sdk").SDKResultMessage} line */
function showEnd(line) {
  const reason = line.subtype === "success" ? line.result : line.errors.join("\n") || line.subtype;
  if (!line.is_error && !hasText && reason) view.blocks.push({ kind: "text", text: reason });
  // The cost is a running total.
  view.cost_usd = line.total_cost_usd;
  view.structured_output = line.subtype === "success" ? line.structured_output : null;
  const outcome = line.terminal_reason?.startsWith("aborted") ? "interrupted" : line.is_error ? "error" : "success";
  endTurn("ready", outcome === "error" ? reason : null, outcome);
}

/** @param {import("@anthropic-ai/claude-agent-sdk").SDKMessage} line */
function show(line) {
  if (line.type === "stream_event" && !line.parent_tool_use_id) stream(line);
  if (line.type === "assistant") showAssistant(line);
  if (line.type === "system") showSystem(line);
  if (line.type === "result") showEnd(line);
  if (line.type === "user" && Array.isArray(line.message.content)) {
    for (const part of line.message.content) if (part.type === "tool_result") showResult(part);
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
  tasks.clear();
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
  if (action.type === "hello") say({ version: 1, shows, lacks, can, options });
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
  if (action.type === "view") say({ id: action.id, view: { ...view, permissions: [...asking.keys()], tasks: [...tasks], session_id: sessionId } });
}
