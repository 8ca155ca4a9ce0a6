description: The stored session is gone when the person resumes it.
replies:
  - content: [text: The capital is Oslo.]
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - fault: forget
  - resume: {}
  - prompt: And of Peru?
  - wait: result
expect:
  - exit: 1
  - stderr: No conversation found*
