// A small client of the stream-json protocol: its state, with no I/O and no knowledge of conform.
using System.Text.Json;

namespace Chat;

internal sealed class Block
{
    public required string Kind { get; init; }
    public string Text { get; set; } = "";
    public string? Parent { get; init; }
    public long Tokens { get; set; }
    public bool Redacted { get; init; }
    public string? Id { get; init; }
    public string? Result { get; set; }
    public bool Foldout => Kind == "thinking" && !string.IsNullOrWhiteSpace(Text);
}

internal sealed class Client
{
    // The main agent's blocks that have been streamed and not finalized, and their message.
    private readonly List<Block> drafts = [];
    private string? messageId;

    public List<Block> Blocks { get; private init; } = [];
    public bool Busy { get; private set; }
    public bool Compacting { get; private set; }
    /// <summary>The call that each waiting permission request is about.</summary>
    public Dictionary<string, string> Permissions { get; } = [];
    public string? Outcome { get; private set; }
    public double Cost { get; private set; }
    public string? SessionId { get; private set; }
    public HashSet<string> Tasks { get; } = [];
    public JsonElement? StructuredOutput { get; private set; }

    public static Client Load(string saved) => new() { Blocks = JsonSerializer.Deserialize<List<Block>>(saved) ?? [] };

    public string Save() => JsonSerializer.Serialize(Blocks);

    public void Sent(string line)
    {
        var message = JsonElement.Parse(line);
        if (message.Text("type") == "user")
        {
            var texts = Parts(message).Where(part => part.Text("type") == "text").Select(part => part.Text("text"));
            var text = message.Text("message", "content") + string.Join("\n", texts);
            Blocks.Add(new Block { Kind = "prompt", Text = text });
            Busy = true;
            Compacting |= text.Trim().Split()[0] == "/compact";
        }
        else if (message.Text("type") == "control_response")
        {
            Permissions.Remove(message.Text("response", "request_id"));
        }
    }

    public void Received(string line)
    {
        var message = JsonElement.Parse(line);
        var parent = message.Has("parent_tool_use_id") ? message.Text("parent_tool_use_id") : null;
        switch (message.Text("type"))
        {
            case "stream_event" when parent is null:
                Stream(message.At("event"));
                break;
            case "assistant":
                Assistant(message, parent);
                break;
            case "user":
                Parts(message).FindAll(part => part.Text("type") == "tool_result").ForEach(ToolResult);
                break;
            case "system":
                SystemLine(message);
                break;
            case "control_request" when message.Text("request", "subtype") == "can_use_tool":
                Permissions[message.Text("request_id")] = message.Text("request", "tool_use_id");
                break;
            case "control_cancel_request":
                Permissions.Remove(message.Text("request_id"));
                break;
            case "result":
                Result(message);
                break;
        }
    }

    public void GiveUpWaiting()
    {
        if (Permissions.Count == 0)
        {
            Busy = Compacting = false;
        }
    }

    public void ProcessEnded()
    {
        EndTurn();
        Tasks.Clear();
    }

    private static List<JsonElement> Parts(JsonElement message) =>
        message.At("message", "content") is { ValueKind: JsonValueKind.Array } parts ? [.. parts.EnumerateArray()] : [];

    private Block NewDraft(string kind)
    {
        var draft = new Block { Kind = kind };
        Blocks.Add(draft);
        drafts.Add(draft);
        return draft;
    }

    private Block Draft(string kind) => drafts is [.., var last] && last.Kind == kind ? last : NewDraft(kind);

    private void EnterMessage(string id)
    {
        Busy = true;
        if (messageId is not null && messageId != id)
        {
            // Another message follows blocks that were never finalized: they were a failed attempt.
            Blocks.RemoveAll(drafts.Contains);
            drafts.Clear();
        }
        messageId = id;
    }

    private void Stream(JsonElement streamed)
    {
        switch (streamed.Text("type"), streamed.Text("content_block", "type"), streamed.Text("delta", "type"))
        {
            case ("message_start", _, _):
                EnterMessage(streamed.Text("message", "id"));
                break;
            case ("content_block_start", ("text" or "thinking") and var kind, _):
                NewDraft(kind);
                break;
            case ("content_block_delta", _, "text_delta"):
                Draft("text").Text += streamed.Text("delta", "text");
                break;
            case ("content_block_delta", _, "thinking_delta"):
                Draft("thinking").Text += streamed.Text("delta", "thinking");
                break;
        }
    }

    private void Assistant(JsonElement message, string? parent)
    {
        if (parent is null)
        {
            EnterMessage(message.Text("message", "id"));
        }
        foreach (var part in Parts(message))
        {
            switch (part.Text("type"))
            {
                case ("text" or "thinking") and var kind:
                    FinishBlock(kind, part.Text(kind), parent);
                    break;
                case "redacted_thinking":
                    Blocks.Add(new Block { Kind = "thinking", Parent = parent, Redacted = true });
                    break;
                // The API ran this tool itself.
                case var _ when part.Has("tool_use_id"):
                    ToolResult(part);
                    break;
                case "tool_use" or "server_tool_use" or "mcp_tool_use":
                    Blocks.Add(new Block { Kind = "tool", Text = part.Text("name"), Parent = parent, Id = part.Text("id") });
                    break;
            }
        }
    }

    private void FinishBlock(string kind, string text, string? parent)
    {
        // A text block that stayed blank gets no line of its own.
        var oldest = drafts.Where(it => it.Kind == kind).MinBy(it => kind == "text" && string.IsNullOrWhiteSpace(it.Text));
        if (parent is null && oldest is { } draft)
        {
            drafts.Remove(draft);
            draft.Text = text.Length > 0 ? text : draft.Text;
        }
        else
        {
            Blocks.Add(new Block { Kind = kind, Text = text, Parent = parent });
        }
    }

    private void ToolResult(JsonElement part)
    {
        var call = part.Text("tool_use_id");
        foreach (var (request, _) in Permissions.Where(permission => permission.Value == call).ToList())
        {
            Permissions.Remove(request);
        }
        Blocks.FindLast(block => block.Id == call)?.Result = part.Text("content");
    }

    private void SystemLine(JsonElement message)
    {
        switch (message.Text("subtype"))
        {
            case "init":
                (Busy, SessionId) = (true, message.Text("session_id"));
                break;
            case "task_started":
                Tasks.Add(message.Text("task_id"));
                break;
            case "task_notification":
            case "task_updated" when message.Text("patch", "status") is "completed" or "failed" or "killed":
                Tasks.Remove(message.Text("task_id"));
                break;
            // A change of mode has a null status too, and compaction goes on.
            case "status" when !message.Has("permissionMode") && message.Text("status") is "compacting" or "":
                Compacting = message.Has("status");
                break;
            case "compact_boundary":
                Compacting = false;
                break;
            case "thinking_tokens":
                // Without partial messages, this is the first sign of a message whose id is yet to come.
                messageId = drafts.Count == 0 ? null : messageId;
                Draft("thinking").Tokens = message.At("estimated_tokens").GetInt64();
                break;
        }
    }

    private void Result(JsonElement message)
    {
        var failed = message.At("is_error").ValueKind == JsonValueKind.True || message.Text("subtype") != "success";
        var aborted = message.Text("terminal_reason").StartsWith("aborted", StringComparison.Ordinal);
        Outcome = aborted ? "interrupted" : failed ? "error" : "success";
        // It is a running total.
        Cost = message.At("total_cost_usd").GetDouble();
        StructuredOutput = message.Has("structured_output") ? message.At("structured_output") : null;
        EndTurn();
    }

    private void EndTurn()
    {
        Busy = Compacting = false;
        Permissions.Clear();
        drafts.Clear();
        messageId = null;
    }
}
