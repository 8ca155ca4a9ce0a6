description: Two prompts that are sent during a turn merge into one more turn, so three prompts get two results.
replies:
  - content:
      - text: Rope is on the list.
      - hold: first
  - content: [text: So are tar and a lamp.]
steps:
  - prompt: Add rope.
  - wait: {event.delta.text: list.}
  - prompt: Add tar.
  - prompt: Add a lamp.
  # The CLI reads stdin in order, so by this response it has queued both prompts.
  - request: {subtype: mcp_status}
  - release: first
  - wait: result
  - wait: result
expect:
  - line: result
    count: 2
