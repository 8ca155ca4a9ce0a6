description: A MessageDisplay hook replaces the final text, and the deltas keep the original.
initialize:
  hooks:
    MessageDisplay: [hookCallbackIds: [hide]]
answers:
  - to: control_request/hook_callback
    with: {hookSpecificOutput: {hookEventName: MessageDisplay, displayContent: "The combination is [hidden]."}}
replies:
  - content: [text: The combination is 1234.]
steps:
  - prompt: How do I open the locker?
  - wait: result
expect:
  - line: {event.delta.text: "*1234*"}
  - line: {type: assistant, message.content.text: "The combination is [hidden]."}
