description: By default, thinking comes as token estimates and a block with no text.
replies:
  - content:
      - thinking: A week has 168 hours, so three weeks have three times that.
      - text: Three weeks have 504 hours.
steps:
  - prompt: How many hours are in three weeks?
  - wait: result
expect:
  - api: {thinking_display: summarized}
    count: 0
  - line: {type: assistant, message.content: {type: thinking, thinking: ""}}
  - line: {subtype: thinking_tokens, estimated_tokens: 150}
