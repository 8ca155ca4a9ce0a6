description: The person always allows a command, and is still asked about another tool.
replies:
  - content:
      - tool: {name: Bash, input: {command: git init --quiet}}
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: I left the list alone.]
steps:
  - prompt: Start a logbook.
  - wait: control_request/can_use_tool
  - always_allow
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Leave that file alone.}
  - wait: result
expect:
  - line: {type: result, permission_denials.tool_name: Write}
