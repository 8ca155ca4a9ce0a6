description: With --thinking-display summarized, thinking comes as text.
args: [--thinking-display, summarized]
replies:
  - content:
      - thinking: A week has 168 hours, so three weeks have three times that.
      - text: Three weeks have 504 hours.
steps:
  - prompt: How many hours are in three weeks?
  - wait: result
expect:
  - api: {thinking_display: summarized}
  - line: {type: assistant, message.content.thinking: A week has 168 hours*}
