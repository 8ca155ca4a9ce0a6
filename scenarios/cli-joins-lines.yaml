description: A call's lines and its permission request come in one write, as for a client that was busy for a moment.
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: The list is saved.]
steps:
  - fault: burst
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: user, tool_use_result.type: create}
