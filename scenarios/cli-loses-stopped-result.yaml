description: The person stops a turn, and the CLI goes idle with no `result`.
env: {CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1"}
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - fault: {lose: result}
  - interrupt
  - wait: result
  - wait: {subtype: session_state_changed, state: idle}
