description: Hooks are called when the API refuses a turn, and when the client interrupts one.
initialize:
  hooks:
    StopFailure: &hook [hookCallbackIds: [any]]
    Interrupt: *hook
answers:
  - {to: control_request/hook_callback, with: {}}
replies:
  - error: {status: 402, message: Your credit balance is too low.}
  - content: [text: The ferry left at dawn, hold: story]
steps:
  - prompt: Tell me a story.
  - wait: result
  - prompt: I have paid. Tell it now.
  - wait: {event.delta.text: dawn}
  - request: {subtype: interrupt}
  - wait: result
expect:
  - line: {type: assistant, error: billing_error}
  - line: {request.input: {hook_event_name: StopFailure, error: billing_error}}
  - line: {request.input.hook_event_name: Interrupt}
    since: 2.1.335
