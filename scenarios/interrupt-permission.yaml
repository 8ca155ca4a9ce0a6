description: An interrupt comes while a permission waits, and the CLI cancels its request.
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
steps:
  - prompt: Save my shopping list.
  - wait_all: [control_request/can_use_tool, stream_event/message_stop]
  - request: {subtype: interrupt}
  - wait: result
expect:
  - in_order:
      - control_cancel_request
      - {type: user, message.content: {type: tool_result, is_error: true}}
      - result/error_during_execution
