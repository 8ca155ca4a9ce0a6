description: Hooks are called around compaction, a change of model and /clear.
initialize:
  hooks:
    PreCompact: &hook [hookCallbackIds: [any]]
    PostCompact: *hook
    PreModelSwitch: *hook
    SessionStart: *hook
    SessionEnd: *hook
answers:
  - {to: control_request/hook_callback, with: {}}
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - content: [text: <summary>Two capitals.</summary>]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /compact
  - wait: result
  - request: {subtype: set_model, model: sonnet}
  - prompt: /clear
  - wait: result
expect:
  - in_order:
      - {request.input.hook_event_name: PreCompact}
      - {request.input: {hook_event_name: SessionStart, source: compact}}
      - {request.input.hook_event_name: PostCompact}
      - system/compact_boundary
      - {request.input: {hook_event_name: SessionEnd, reason: clear}}
      - {request.input: {hook_event_name: SessionStart, source: clear}}
  - line: {request.input.hook_event_name: PreModelSwitch}
    since: 2.1.251
