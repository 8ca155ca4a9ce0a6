description: The CLI is killed while it compacts, so nothing on the wire says that compacting has ended.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - content: [hold: summary]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /compact
  - wait: {status: compacting}
  - wait_held: summary
  - kill
expect:
  - line: {subtype: status, status: null}
    count: 0
  - line: result
    count: 2
