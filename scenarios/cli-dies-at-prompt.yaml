description: The CLI is going down as the next prompt is written, so the write fails before the exit is known.
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - fault: deaf
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
