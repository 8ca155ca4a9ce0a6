description: A redacted block follows summarized thinking in one message.
args: [--thinking-display, summarized]
replies:
  - content:
      - thinking: The question has a part that I can show.
      - redacted_thinking
      - text: Here is my answer.
steps:
  - prompt: Think it over.
  - wait: result
expect:
  - line: {type: assistant, message.content.thinking: The question has a part that I can show.}
  - line: {type: assistant, message.content.type: redacted_thinking}
