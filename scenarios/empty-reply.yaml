description: The model says nothing, and the CLI asks it again inside the same turn.
replies:
  - content: []
  - content: [text: Oslo.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - in_order: [{type: user, isSynthetic: true}, {type: result, result: Oslo.}]
