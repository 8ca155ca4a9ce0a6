description: The API refuses to summarize. There is no boundary, and the turn still ends in success.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - error: {status: 400, message: The scripted API refuses this.}
    repeat: true
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /compact
  - wait: result
expect:
  - in_order:
      - {status: compacting}
      - {subtype: status, status: null, compact_result: failed}
      - {type: result, subtype: success, is_error: false}
  - line: system/compact_boundary
    count: 0
