description: A reply reports a nearly full context, so the next turn compacts by itself.
# With their default model, releases before 2.1.285 do not compact here.
args: [--model, sonnet]
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
    input_tokens: 990000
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
      - {type: result, result: Lima.}
      - system/init
      - {status: compacting}
      - {subtype: compact_boundary, compact_metadata.trigger: auto}
      - {type: result, result: Accra.}
