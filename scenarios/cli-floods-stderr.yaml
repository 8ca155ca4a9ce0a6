description: The CLI writes a megabyte to stderr, and blocks until that is read.
replies:
  - content: [text: The capital is Oslo.]
steps:
  - fault: flood
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, result: The capital is Oslo.}
