description: The hooks of an ordinary turn are called in this order.
initialize:
  hooks:
    UserPromptSubmit: &hook [hookCallbackIds: [any]]
    PreToolUse: *hook
    PostToolUse: *hook
    PostToolUseFailure: *hook
    PostToolBatch: *hook
    Stop: *hook
answers:
  - {to: control_request/hook_callback, with: {}}
files:
  tides.txt: high
replies:
  - content:
      - tool: {name: Read, input: {file_path: tides.txt}}
  - content:
      - tool: {name: Read, input: {file_path: missing.txt}}
  - content: [text: The tide is high.]
steps:
  - prompt: Read the tide tables.
  - wait: result
expect:
  - in_order:
      - {request.input.hook_event_name: UserPromptSubmit}
      - system/init
      - {request.input.hook_event_name: PreToolUse}
      - {request.input.hook_event_name: PostToolUse}
      - {request.input.hook_event_name: PostToolBatch}
      - {request.input.hook_event_name: PostToolUseFailure}
      - {request.input.hook_event_name: Stop}
      - result
