description: The person allows one command, is asked about the next, and denies that.
replies:
  - content:
      - tool: {name: Bash, input: {command: git init --quiet}}
  - content:
      - tool: {name: Bash, input: {command: git branch -m logbook}}
  - content: [text: I left its name alone.]
steps:
  - prompt: Start a logbook.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Keep that name.}
  - wait: result
expect:
  - line: {type: result, permission_denials.tool_name: Bash}
