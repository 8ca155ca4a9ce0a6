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
  - wait: {status: compacting}
  - wait: {subtype: status, status: null, compact_result: success}
  - wait: system/init
  - wait: system/compact_boundary
  - wait: result
  - prompt: And of Ghana?
  - wait: result
expect:
  - line: {subtype: compact_boundary, compact_metadata.trigger: manual}
  - line: {type: user, isSynthetic: true, message.content: "*The user asked for two capitals.*"}
  - line: {type: result, result: Accra.}
