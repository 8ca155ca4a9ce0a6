description: A hook that the client registered is called before a tool runs.
initialize:
  hooks:
    PreToolUse:
      - {matcher: Bash, hookCallbackIds: [before_bash]}
replies:
  - content:
      - tool: {name: Bash, input: {command: echo tide}}
  - content: [text: It ran.]
steps:
  - prompt: Run the command.
  - wait: control_request/hook_callback
  - answer: {continue: true}
  - wait: result
expect:
  - in_order:
      - {request.callback_id: before_bash, request.input.tool_input.command: echo tide}
      - {type: user, message.content.content: tide}
