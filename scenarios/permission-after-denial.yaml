description: The person denies one command, is still asked about the next, and allows that.
replies:
  - content:
      - tool: {name: Bash, input: {command: git init --quiet --bare}}
  - content:
      - tool: {name: Bash, input: {command: git init --quiet}}
  - content: [text: The logbook is ready.]
steps:
  - prompt: Start a logbook.
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Not a bare one.}
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - {line: control_request/can_use_tool, count: 2}
