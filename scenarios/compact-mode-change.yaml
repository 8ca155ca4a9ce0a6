description: The permission mode changes during compaction. That null status does not end it, and an interrupt then does.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - content: [hold: summary, text: <summary>Two capitals.</summary>]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /compact
  - wait_held: summary
  - request: {subtype: set_permission_mode, mode: acceptEdits}
  - wait: {subtype: status, permissionMode: acceptEdits}
  - request: {subtype: interrupt}
  - wait: result
expect:
  - in_order:
      - {subtype: status, status: compacting}
      - {subtype: status, status: null, permissionMode: acceptEdits}
      - {subtype: status, compact_result: failed}
