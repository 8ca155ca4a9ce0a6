description: A second process resumes the session, and sends none of the earlier turn again.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - resume: {}
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: assistant, message.content.text: Oslo.}
    count: 1
  - line: {type: result, result: Lima.}
