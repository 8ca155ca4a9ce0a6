description: The client denies a permission. Its message becomes the tool's result, and the turn goes on.
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: I left the list alone.]
steps:
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Leave that file alone.}
  - wait: result
expect:
  - line: {type: user, message.content: {is_error: true, content: Leave that file alone.}}
  - line: {type: result, subtype: success, permission_denials.tool_name: Write}
