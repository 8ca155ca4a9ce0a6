description: Summarized thinking follows a redacted block in one message.
args: [--thinking-display, summarized]
replies:
  - content:
      - redacted_thinking
      - thinking: This later part is one that I can show.
      - text: Here is my answer.
steps:
  - prompt: Think it over.
  - wait: result
expect:
  - in_order:
      - {type: assistant, message.content.type: redacted_thinking}
      - {type: assistant, message.content.thinking: This later part is one that I can show.}
      - {type: assistant, message.content.text: Here is my answer.}
