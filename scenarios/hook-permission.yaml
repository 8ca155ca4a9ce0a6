description: A PermissionRequest hook answers first, and the CLI withdraws its own question.
initialize:
  hooks:
    PermissionRequest: [hookCallbackIds: [decide]]
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: rope}}
  - content: [text: The list is saved.]
steps:
  - prompt: Save my shopping list.
  - wait: control_request/hook_callback
  - answer: {hookSpecificOutput: {hookEventName: PermissionRequest, decision: {behavior: allow}}}
  - wait: result
expect:
  - in_order: [control_request/can_use_tool, control_cancel_request, {tool_use_result.type: create}]
