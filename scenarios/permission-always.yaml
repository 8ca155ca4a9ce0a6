description: The person always allows a command, and is not asked when it is called again.
replies:
  - &call
    content:
      - tool: {name: Bash, input: {command: git init --quiet}}
  - *call
  - content: [text: The logbook is ready.]
steps:
  - prompt: Start a logbook.
  - wait: control_request/can_use_tool
  - always_allow
  - wait: result
expect:
  - {line: control_request/can_use_tool, count: 1}
