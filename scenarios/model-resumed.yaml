description: The person chooses another model, and later resumes the session.
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
  - content: [text: The capital is Bern.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - set_model: haiku
  - prompt: And of Peru?
  - wait: result
  - resume: {}
  - prompt: And of Switzerland?
  - wait: result
expect:
  - api: {reply: 2, model: "*haiku*"}
  - line: {type: result, result: The capital is Bern.}
