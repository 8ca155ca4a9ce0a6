description: The CLI dies while no turn runs, and the person goes on.
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - fault: die
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
