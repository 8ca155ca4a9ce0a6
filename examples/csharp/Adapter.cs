// Connects the client to conform:
//   dotnet build examples/csharp --output examples/csharp/bin
//   conform replay captures --adapter "dotnet examples/csharp/bin/Adapter.dll"
using System.Text.Json;
using Chat;

string[] shows =
[
    "prompts", "text", "streaming", "thinking", "thinking-tokens", "tools", "subagents",
    "compacting", "state", "permissions", "outcome", "cost", "session", "tasks", "structured-output",
];
var options = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
var (client, judged) = (new Client(), 0);

// Console.In would use the console's code page on Windows. This reader uses UTF-8.
using var input = new StreamReader(Console.OpenStandardInput());
while (input.ReadLine() is { } line)
{
    var told = JsonElement.Parse(line);
    switch (told.Text("type"))
    {
        case "hello":
            Say(new { version = 1, shows });
            break;
        case "view":
            Say(new { id = told.At("id"), view = View() });
            break;
        case "reset" or "switch":
            (client, judged) = (new Client(), 0);
            break;
        case "forget":
            judged = client.Blocks.Count;
            break;
        case "sent":
            client.Sent(told.Text("line"));
            break;
        case "received":
            client.Received(told.Text("line"));
            break;
        case "start" or "exit" or "shutdown":
            client.ProcessEnded();
            break;
        case "silence":
            client.GiveUpWaiting();
            break;
        case "reload":
            client = Client.Load(client.Save());
            break;
    }
}

void Say(object answer) => Console.WriteLine(JsonSerializer.Serialize(answer, options));

object View() => new
{
    State = client.Permissions.Count > 0 ? "waiting-permission" : client.Busy ? "streaming" : "ready",
    client.Compacting,
    Permissions = client.Permissions.Keys,
    Blocks = client.Blocks.Skip(judged),
    client.Outcome,
    CostUsd = client.Cost,
    client.SessionId,
    client.Tasks,
    client.StructuredOutput,
};
