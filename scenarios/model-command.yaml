description: The person types /model, so the CLI changes its model with no request from the client.
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: /model haiku
  - wait: result
  - prompt: And of Peru?
  - wait: result
expect:
  - api: {reply: 2, model: "*haiku*"}
