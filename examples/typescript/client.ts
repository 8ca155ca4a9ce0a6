// A small client of the stream-json protocol that keeps a tree of entries, with no I/O and no knowledge of conform.
// It shows finished blocks only, and has no time-out and no saving: its adapter says so.

export type Entry =
  | { kind: "prompt" | "text"; text: string; images?: number }
  | { kind: "thinking"; text: string; tokens: number; redacted: boolean }
  | { kind: "tool"; id: string; name: string; input: unknown; result?: string; failed?: boolean; images?: number; children: Entry[] };

type Part =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string }
  | { type: "redacted_thinking" }
  | { type: "image" | "document" }
  | { type: "tool_use" | "server_tool_use" | "mcp_tool_use"; id: string; name: string; input: unknown }
  | ToolResult;

// The results of tools that the API runs have other types, and the same keys.
type ToolResult = { type: "tool_result"; tool_use_id: string; is_error?: boolean; content?: Content | { error_code?: string } };
type Content = string | Part[];
type Usage = Partial<Record<`${"" | "cache_creation_" | "cache_read_"}input_tokens`, number | null>>;

type SystemMessage = { type: "system"; session_id: string } & (
  | { subtype: "init"; model: string; permissionMode: string }
  | { subtype: "compact_boundary" }
  | { subtype: "status"; status?: string | null; permissionMode?: string }
  | { subtype: "thinking_tokens"; estimated_tokens: number }
  | { subtype: "task_started" | "task_notification"; task_id: string }
  | { subtype: "task_updated"; task_id: string; patch: { status?: string } }
);

type Result = {
  type: "result";
  subtype: string;
  is_error: boolean;
  terminal_reason?: string;
  total_cost_usd: number;
  structured_output?: unknown;
  result?: string;
  errors?: string[];
};

type Message =
  | { type: "user" | "assistant"; parent_tool_use_id?: string | null; message: { content: Content; model?: string; usage?: Usage } }
  | SystemMessage
  | { type: "control_request"; request_id: string; request: { subtype: string } }
  | { type: "control_cancel_request"; request_id: string }
  | { type: "control_response"; response: { request_id: string } }
  | Result;

const partsOf = (content: ToolResult["content"]): Part[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : Array.isArray(content) ? content : [];
const textOf = (parts: Part[]): string => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
const imagesIn = (parts: Part[]): number => parts.filter(({ type }) => type === "image" || type === "document").length;

export class Client {
  entries: Entry[] = [];
  busy = false;
  compacting = false;
  permissions = new Set<string>();
  outcome?: "success" | "error" | "interrupted";
  cost = 0;
  sessionId?: string;
  tasks = new Set<string>();
  structuredOutput: unknown;
  error?: string;
  contextTokens = 0;
  mode?: string;
  model?: string;
  private calls = new Map<string, Extract<Entry, { kind: "tool" }>>();
  private thinkingTokens = 0;

  sent(line: string): void {
    const message = JSON.parse(line) as Message;
    if (message.type === "control_response") this.permissions.delete(message.response.request_id);
    if (message.type !== "user") return;
    this.busy = true;
    const parts = partsOf(message.message.content);
    this.entries.push({ kind: "prompt", text: textOf(parts), images: imagesIn(parts) });
  }

  received(line: string): void {
    const message = JSON.parse(line) as Message;
    switch (message.type) {
      case "assistant": {
        const { content, model, usage } = message.message;
        for (const part of partsOf(content)) this.show(part, message.parent_tool_use_id);
        if (message.parent_tool_use_id || model === "<synthetic>") break;
        const counts = [usage?.input_tokens, usage?.cache_creation_input_tokens, usage?.cache_read_input_tokens];
        this.contextTokens = counts.reduce((sum: number, count) => sum + (count ?? 0), 0);
        break;
      }
      case "user":
        for (const part of partsOf(message.message.content)) if (part.type === "tool_result") this.showResult(part);
        break;
      case "system":
        this.system(message);
        break;
      case "control_request":
        if (message.request.subtype === "can_use_tool") this.permissions.add(message.request_id);
        break;
      case "control_cancel_request":
        this.permissions.delete(message.request_id);
        break;
      case "result":
        this.result(message);
    }
  }

  endProcess(): void {
    this.endTurn();
    this.tasks.clear();
  }

  private system(message: SystemMessage): void {
    switch (message.subtype) {
      case "init":
        this.busy = true;
        this.sessionId = message.session_id;
        this.mode = message.permissionMode;
        this.model = message.model;
        break;
      case "thinking_tokens":
        this.thinkingTokens = message.estimated_tokens;
        break;
      case "status":
        if (message.status === "compacting") this.compacting = true;
        this.mode = message.permissionMode ?? this.mode;
        // A change of mode has a null status too, and compaction goes on.
        if (message.status == null && !message.permissionMode) this.compacting = false;
        break;
      case "compact_boundary":
        this.compacting = false;
        break;
      case "task_started":
        this.tasks.add(message.task_id);
        break;
      case "task_updated":
        if (["completed", "failed", "killed"].includes(message.patch.status ?? "")) this.tasks.delete(message.task_id);
        break;
      case "task_notification":
        this.tasks.delete(message.task_id);
    }
  }

  private result(result: Result): void {
    const failed = result.is_error || result.subtype !== "success";
    this.outcome = result.terminal_reason?.startsWith("aborted") ? "interrupted" : failed ? "error" : "success";
    this.error = this.outcome === "error" ? result.errors?.join("\n") || result.result || result.subtype : undefined;
    this.cost = result.total_cost_usd; // It is a running total.
    this.structuredOutput = result.structured_output;
    this.endTurn();
  }

  private endTurn(): void {
    this.busy = this.compacting = false;
    this.thinkingTokens = 0;
    this.permissions.clear();
  }

  private show(part: Part, parent: string | null | undefined): void {
    const list = parent ? (this.calls.get(parent)?.children ?? []) : this.entries;
    switch (part.type) {
      case "text":
        list.push({ kind: "text", text: part.text });
        break;
      case "thinking":
        list.push({ kind: "thinking", text: part.thinking, tokens: parent ? 0 : this.thinkingTokens, redacted: false });
        if (!parent) this.thinkingTokens = 0;
        break;
      case "redacted_thinking":
        list.push({ kind: "thinking", text: "", tokens: 0, redacted: true });
        break;
      case "tool_use":
      case "server_tool_use":
      case "mcp_tool_use": {
        const call = { kind: "tool" as const, id: part.id, name: part.name, input: part.input, children: [] };
        this.calls.set(part.id, call);
        list.push(call);
        break;
      }
      default:
        if ("tool_use_id" in part) this.showResult(part);
    }
  }

  private showResult({ tool_use_id, content, is_error }: ToolResult): void {
    const call = this.calls.get(tool_use_id);
    if (!call) return;
    call.result = textOf(partsOf(content));
    call.images = imagesIn(partsOf(content));
    call.failed = is_error || "error_code" in Object(content);
  }
}
