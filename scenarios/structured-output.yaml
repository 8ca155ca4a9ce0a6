description: With --json-schema, the model answers through a tool, and the result carries the value.
args: [--json-schema, '{"type": "object", "properties": {"capital": {"type": "string"}}, "required": ["capital"]}']
replies:
  - content:
      - tool: {name: StructuredOutput, input: {capital: Oslo}}
steps:
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, subtype: success, structured_output.capital: Oslo}
