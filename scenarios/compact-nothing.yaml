description: With nothing to compact, /compact gets an answer and no status at all.
steps:
  - prompt: /compact
  - wait: result
expect:
  - line: system/status
    count: 0
  - line: {type: assistant, message.model: <synthetic>}
  - line: result/success
