// A driver for the AI SDK's provider. It shows the parts of the stream as a chat built on the AI SDK would.
import { createInterface } from "node:readline";
import { streamText } from "ai";
import { claudeCode } from "ai-sdk-provider-claude-code";

// The provider puts `Human: ` before each prompt, so the CLI never sees a slash command.
const lacks = ["commands"];
const blocks = [];
const asking = new Map();
let model, stop, error;
let turns = Promise.resolve();

const canUseTool = (_, input, { toolUseID, signal }) =>
  new Promise((resolve) => {
    signal.addEventListener("abort", () => asking.delete(toolUseID));
    asking.set(toolUseID, ({ allow, message = "Denied.", answers }) => {
      asking.delete(toolUseID);
      resolve(allow ? { behavior: "allow", updatedInput: { ...input, answers } } : { behavior: "deny", message });
    });
  });

const textOf = (value) => (typeof value === "string" ? value : (value?.message ?? JSON.stringify(value)));

async function turn(prompt) {
  stop = new AbortController();
  error = undefined;
  const find = (kind, id) => blocks.findLast((block) => block.kind === kind && block.id === id) ?? {};
  const { fullStream } = streamText({ model, prompt, abortSignal: stop.signal, maxRetries: 0, onError() {} });
  for await (const part of fullStream) {
    if (part.type === "text-start") blocks.push({ kind: "text", id: part.id, text: "" });
    if (part.type === "text-delta") find("text", part.id).text += part.text;
    if (part.type === "tool-call") blocks.push({ kind: "tool", id: part.toolCallId, text: part.toolName, name: part.toolName, input: part.input });
    if (part.type === "tool-result") Object.assign(find("tool", part.toolCallId), { result: textOf(part.output) });
    if (part.type === "tool-error") Object.assign(find("tool", part.toolCallId), { result: textOf(part.error), failed: true });
    if (part.type === "error") blocks.push({ kind: "note", text: (error = textOf(part.error)) });
  }
}

const say = (answer) => console.log(JSON.stringify(answer));
for await (const line of createInterface({ input: process.stdin })) {
  const action = JSON.parse(line);
  if (action.type === "hello") say({ version: 1, shows: ["text", "streaming", "tools", "tool-details", "permissions", "error"], can: ["answer", "interrupt"], lacks });
  if (action.type === "open") model = claudeCode("sonnet", { pathToClaudeCodeExecutable: action.cli, cwd: action.cwd, canUseTool, logger: false });
  if (action.type === "prompt") turns = turns.then(() => turn(action.text)).catch(console.error).finally(() => asking.clear());
  if (action.type === "answer") asking.get(action.call)?.(action);
  if (action.type === "interrupt") stop.abort();
  if (action.type === "view") say({ id: action.id, view: { blocks, error, permissions: [...asking.keys()] } });
}
