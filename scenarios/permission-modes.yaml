description: In acceptEdits a write needs no permission. The client switches to dontAsk, and the next is denied unasked.
args: [--permission-mode, acceptEdits]
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: The list is saved.]
  - content:
      - tool: {name: Write, input: {file_path: route.txt, content: "north\n"}}
  - content: [text: I may not save the route.]
steps:
  - prompt: Save my shopping list.
  - wait: result
  - request: {subtype: set_permission_mode, mode: dontAsk}
  - prompt: Save the route too.
  - wait: result
expect:
  - line: control_request
    count: 0
  - in_order:
      - {subtype: init, permissionMode: acceptEdits}
      - {type: user, tool_use_result.type: create}
      - {subtype: status, status: null, permissionMode: dontAsk}
      - {type: result, permission_denials.tool_name: Write}
