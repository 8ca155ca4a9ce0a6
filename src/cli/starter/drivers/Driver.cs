// conform runs your client through this file. Each method does to it what a person would, and must not wait for a turn.
// Fill them in. Remove from the greeting what your client can't do or doesn't show, since conform judges all that is left.
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

// Keep your client here.
sealed class Driver
{
    // `conform schema driver` lists more, such as "streaming" and "thinking". If your client has only visible text to give,
    // write { "screen" }, and have View return new { screen = text }.
    static readonly string[] Shows = { "prompts", "text", "tools", "permissions", "state", "error" };
    static readonly string[] Can = { "answer", "interrupt", "resume" };

    // `cli` is also first on PATH as `claude`.
    void Open(string cli, string cwd) => Todo($"opens a session that starts {cli} in {cwd}");

    // This can come during a turn.
    void Prompt(string text) => Todo($"sends the prompt: {text}");

    // Take each part from your client's own state, as it is now.
    object View() => new
    {
        // Oldest first: new { kind = "prompt" or "text", text }, and new { kind = "tool", id, result }.
        blocks = Todo("gives the transcript"),
        // The ids of the tool calls that the person is asked about.
        permissions = Array.Empty<string>(),
        // "ready", or "streaming" during a turn.
        state = "ready",
        // The words that are shown if the last turn failed.
        error = (string?)null,
    };

    // The decision has `allow`, and perhaps a `message`, or the `answers` to the model's questions.
    void Answer(string call, JsonNode decision) => Todo($"allows or denies the tool call {call}, or remove it from Can");

    void Interrupt() => Todo("presses Stop, or remove it from Can");

    void Resume(string cli, string cwd) =>
        Todo($"ends the CLI and continues its session with {cli} in {cwd}, or remove it from Can");

    void Close() => Todo("ends the session, and waits for its CLI to exit");

    static object Todo(string what) => throw new NotImplementedException($"fill in Driver.cs, so that it {what}");

    static void Main()
    {
        using var actions = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
        using var answers = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
        // The client's own logging must not land among the answers.
        Console.SetOut(Console.Error);
        Driver? session = null;
        while (actions.ReadLine() is { } line)
        {
            var action = JsonNode.Parse(line)!;
            string Text(string key) => (string?)action[key] ?? "";
            void Say(object answer) => answers.WriteLine(JsonSerializer.Serialize(answer));
            switch (Text("type"))
            {
                case "hello": Say(new { version = 1, shows = Shows, can = Can }); break;
                case "open" when session is null: (session = new Driver()).Open(Text("cli"), Text("cwd")); break;
                case "open": session.Resume(Text("cli"), Text("cwd")); break;
                case "prompt": session?.Prompt(Text("text")); break;
                case "answer": session?.Answer(Text("call"), action); break;
                case "interrupt": session?.Interrupt(); break;
                case "view": Say(new { id = action["id"], view = session?.View() ?? new { } }); break;
                case "close": session?.Close(); break;
            }
        }
    }
}
