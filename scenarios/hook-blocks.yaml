description: Hooks block a prompt, deny a tool, and send the model back to work.
initialize:
  hooks:
    UserPromptSubmit: &hook [hookCallbackIds: [any]]
    PreToolUse: *hook
    Stop: *hook
replies:
  - content:
      - tool: {name: Bash, input: {command: echo tide}}
  - content: [text: I may not.]
  - content: [text: I may not run commands today.]
steps:
  - prompt: What is the safe's code?
  - answer: {decision: block, reason: No secrets.}
  - wait: result
  - prompt: Run the command.
  - answer: {}
  - answer: {hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: deny, permissionDecisionReason: Not today.}}
  - answer: {decision: block, reason: Say more.}
  - answer: {}
  - wait: result
expect:
  - in_order:
      - {type: result, subtype: success, stop_reason: null}
      - {type: user, message.content: {is_error: true, content: "*Not today.*"}}
      - {type: user, isSynthetic: true, message.content.text: "*Say more.*"}
      - {type: result, result: I may not run commands today.}
  - line: {subtype: informational, content: "*No secrets.*"}
