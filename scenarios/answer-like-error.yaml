description: An answer quotes the words with which the CLI reports failures, and the turn succeeds.
replies:
  - content:
      - text: "On API Error: 401 or Please run /login, sign in again. On Prompt is too long, start afresh."
steps:
  - prompt: What do the errors mean?
  - wait: result
expect:
  - line: {type: result, is_error: false, result: "*/login*"}
