description: /compact is sent during a turn as a text block. Older releases never run it.
replies:
  - content: [text: Oslo.]
  - content:
      - text: Let me check that.
      - hold: checking
      - tool: {name: Bash, input: {command: echo Lima}}
  - content: [text: Lima.]
  - content: [text: <summary>The user asked for two capitals.</summary>]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: {event.delta.text: Let me check that.}
  - prompt: /compact
  # The CLI reads stdin in order, so by this response it has queued the prompt.
  - request: {subtype: mcp_status}
  - release: checking
  - wait: result
expect:
  - line: system/compact_boundary
    since: 2.1.275
  - line: system/compact_boundary
    count: 0
    until: 2.1.275
