description: The client closes stdin while a permission waits. The tool fails, and the turn goes on to its result.
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: I could not save the list.]
steps:
  - prompt: Save my shopping list.
  - wait_all: [control_request/can_use_tool, stream_event/message_stop]
  - close
expect:
  - in_order:
      - {type: user, message.content: {type: tool_result, is_error: true}}
      - result/success
  - finding: stdin-closed-early
    reason: The client does this on purpose.
