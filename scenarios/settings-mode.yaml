description: The project's settings name the default mode `manual`, which a client that reads them may not know.
files:
  .claude/settings.json: '{"permissions": {"defaultMode": "manual"}}'
replies:
  - content: [text: The capital is Oslo.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, result: The capital is Oslo.}
