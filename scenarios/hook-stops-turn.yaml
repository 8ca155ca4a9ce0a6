description: A hook ends a turn after a tool, and another defers a call. Both turns end in success.
initialize:
  hooks:
    PreToolUse: &hook [hookCallbackIds: [any]]
    PostToolUse: *hook
replies:
  - repeat: true
    content:
      - tool: {name: Bash, input: {command: echo tide}}
steps:
  - prompt: Run the command.
  - answer: {}
  - answer: {continue: false, stopReason: That is enough.}
  - wait: result
  - prompt: Run it again.
  - answer: {hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: defer}}
  - wait: result
expect:
  - line: {type: result, subtype: success, stop_reason: tool_use, terminal_reason: hook_stopped}
  - line: {type: result, subtype: success, terminal_reason: tool_deferred, deferred_tool_use.name: Bash}
