description: The CLI goes idle with no `result`, and the person goes on.
env: {CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1"}
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - fault: {lose: result}
  - prompt: What is the capital of Norway?
  - wait: result
  - wait: {subtype: session_state_changed, state: idle}
  - prompt: And of Peru?
  - wait: result
  - wait: {subtype: session_state_changed, state: idle}
expect:
  - line: {type: result, result: The capital is Lima.}
