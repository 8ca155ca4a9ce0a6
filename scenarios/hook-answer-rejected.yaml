description: The CLI rejects a hook's answer of the wrong shape, and runs the tool.
initialize:
  hooks:
    PreToolUse: [hookCallbackIds: [guard]]
replies:
  - content:
      - tool: {name: Bash, input: {command: echo tide}}
  - content: [text: It ran.]
steps:
  - prompt: Run the command.
  - answer: {decision: deny, reason: Not today.}
  - wait: result
expect:
  - stderr: Error in hook callback*
  - line: {type: user, message.content.content: tide}
  - {finding: answer-ignored, reason: "`decision` is `approve` or `block`, and never `deny`."}
