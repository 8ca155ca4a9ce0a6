description: A thinking block can be empty, though a summary was asked for.
args: [--thinking-display, summarized]
replies:
  - content: [thinking: Norway is in Scandinavia., thinking: "", text: Oslo.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - api: {thinking_display: summarized}
  - line: {type: assistant, message.content: {type: thinking, thinking: ""}}
