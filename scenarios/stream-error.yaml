description: The stream ends with an error event in the middle of thinking, and the CLI asks again.
args: [--thinking-display, summarized]
replies:
  - content:
      - thinking: A story about a ferry might do
      - error: {status: 529, message: The scripted API is busy.}
  - content: [text: The ferry stayed in port.]
steps:
  - prompt: Tell me a story.
  - wait: result
expect:
  - in_order:
      - {event.delta.thinking: "*might do"}
      - {type: result, is_error: false, result: The ferry stayed in port.}
  - line: assistant
    count: 1
