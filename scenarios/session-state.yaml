description: With a variable set, the CLI says when it runs, waits for the user and is idle.
env: {CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1"}
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: rope}}
  - content: [text: The list is saved.]
steps:
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
  - wait: {subtype: session_state_changed, state: idle}
expect:
  - in_order: [{state: running}, system/init, {state: requires_action}, {state: running}, result, {state: idle}]
