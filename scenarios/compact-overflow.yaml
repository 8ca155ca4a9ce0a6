description: The API says that the prompt is too long, so the CLI compacts and asks again within the turn.
# With their default model, some releases only send the same request again.
args: [--model, sonnet]
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - error: {status: 400, message: "prompt is too long: 1000100 tokens > 1000000 maximum"}
  - content: [text: <summary>The user asked for two capitals.</summary>]
  - content: [text: Accra.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: And of Ghana?
  - wait: result
expect:
  - in_order:
      - {status: compacting}
      - {subtype: compact_boundary, compact_metadata.trigger: auto}
      - {type: result, is_error: false, result: Accra.}
