description: After compaction, the CLI sends the output of an earlier /cost again, under the same uuid.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
  - content: [text: <summary>Two capitals.</summary>]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
  - prompt: /cost
  - wait: result
  - prompt: /compact
  - wait: result
expect:
  - in_order: [{message.model: <synthetic>}, system/compact_boundary, {message.model: <synthetic>}]
