description: A prompt that is marked client_composed is no slash command.
replies:
  - {content: [text: It makes room in the context.], repeat: true}
steps:
  - send: '{"type":"user","client_composed":true,"message":{"role":"user","content":"/compact does what?"}}'
  - wait: result
expect:
  - line: {type: result, result: It makes room in the context.}
    since: 2.1.248
