// A session with a hook, a permission prompt and an in-process tool.
// Usage: client.mjs CLI. It prints all that the client saw, as JSON.

import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { z } from "zod";

const calls = [];
const messages = [];
let endTurn;

async function* prompts() {
  for (const content of ["How large is the room?", "Thanks."]) {
    const ended = new Promise((resolve) => (endTurn = resolve));
    yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
    await ended;
  }
}

const area = tool("area", "The area of a rectangle", { width: z.number(), height: z.number() }, async (sides) => {
  calls.push(`tool ${sides.width}x${sides.height}`);
  return { content: [{ type: "text", text: String(sides.width * sides.height) }] };
});

async function beforeTool(event) {
  calls.push(`hook ${event.tool_name}`);
  return {};
}

async function canUseTool(name, input) {
  calls.push(`permission ${name}`);
  return { behavior: "allow", updatedInput: input };
}

const options = {
  pathToClaudeCodeExecutable: process.argv[2],
  permissionMode: "default",
  includePartialMessages: true,
  mcpServers: { ruler: createSdkMcpServer({ name: "ruler", tools: [area] }) },
  hooks: { PreToolUse: [{ hooks: [beforeTool] }] },
  canUseTool,
};

for await (const message of query({ prompt: prompts(), options })) {
  messages.push(message);
  if (message.type === "result") endTurn();
}
console.log(JSON.stringify({ calls, messages }));
