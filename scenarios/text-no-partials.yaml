description: Without --include-partial-messages, each block comes only as its assistant line.
partial_messages: false
replies:
  - content:
      - thinking: A week has 168 hours, so three weeks have three times that.
      - text: Three weeks have 504 hours.
steps:
  - prompt: How many hours are in three weeks?
  - wait: result
expect:
  - line: stream_event
    count: 0
  - line: assistant
    count: 2
  - line: system/thinking_tokens
