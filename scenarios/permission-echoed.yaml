description: With --replay-user-messages, the CLI also echoes the client's answer to a permission.
args: [--replay-user-messages]
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: The list is saved.]
steps:
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: control_response, response.response.behavior: allow}
