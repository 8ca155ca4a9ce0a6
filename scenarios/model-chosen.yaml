description: The person chooses another model between two turns.
options: {model: sonnet}
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - set_model: haiku
  - prompt: And of Peru?
  - wait: result
expect:
  - api: {reply: 1, model: "*sonnet*"}
  - api: {reply: 2, model: "*haiku*"}
