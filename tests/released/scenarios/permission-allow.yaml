description: The CLI asks before it writes a file, and the client allows it.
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
  - line: {request.tool_name: Write, request.tool_use_id: toolu_*}
  - line: {type: user, tool_use_result.type: create}
  - line: {type: result, permission_denials: []}
