description: An interrupt cancels compaction, which ends as failed and with no boundary.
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
  - request: {subtype: interrupt}
  - wait: result
expect:
  - in_order: [{status: compacting}, {subtype: status, status: null, compact_result: failed}, result/success]
  - line: system/compact_boundary
    count: 0
