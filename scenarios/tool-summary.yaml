description: With a variable set, the CLI sums up each batch of tool calls.
env: {CLAUDE_CODE_EMIT_TOOL_USE_SUMMARIES: "1"}
replies:
  - content:
      - tool: {name: Bash, input: {command: echo high}}
  - {side: tool_summary, content: [text: Read the tide]}
  - content: [text: The tide is high.]
steps:
  - prompt: How is the tide?
  - wait: result
expect:
  - line: {type: tool_use_summary, summary: Read the tide, preceding_tool_use_ids: toolu_*}
