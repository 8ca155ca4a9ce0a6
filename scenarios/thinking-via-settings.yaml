description: Asking for summarized thinking through --settings has no effect.
args: [--settings, '{"thinking": {"type": "adaptive", "display": "summarized"}}']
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
