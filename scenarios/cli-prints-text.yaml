description: A line that is not JSON comes among the messages.
replies:
  - content: [text: The capital is Oslo.]
steps:
  - fault: {stray: assistant}
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, result: The capital is Oslo.}
