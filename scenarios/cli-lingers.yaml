description: The CLI outlives its stdin and SIGTERM, so the client must kill it.
replies:
  - content: [text: The capital is Oslo.]
steps:
  - fault: linger
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, result: The capital is Oslo.}
