description: The client sends /compact, and the session goes on from a summary.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - content: [text: <summary>The user asked for two capitals.</summary>]
  - content: [text: Accra.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /compact
  - wait: result
  - prompt: And of Ghana?
  - wait: result
expect:
  - in_order:
      - {status: compacting}
      - {subtype: status, status: null, compact_result: success}
      - system/init
      - {subtype: compact_boundary, compact_metadata.trigger: manual}
  - line: {type: user, isSynthetic: true, message.content: "*The user asked for two capitals.*"}
  - line: {type: result, result: Accra.}
