description: Thinking comes before and after a tool call, and its token count starts again with each block.
replies:
  - content:
      - thinking: The quickest way to find out is to run it.
      - tool: {name: Bash, input: {command: echo tide, description: Print a word}}
  - content:
      - thinking: That worked, so I can report it.
      - text: It printed "tide".
steps:
  - prompt: What does the command print?
  - wait: result
expect:
  - line: {type: assistant, message.content.type: thinking}
    count: 2
  - line: {subtype: thinking_tokens, estimated_tokens: 50}
    count: 2
  - line: {type: user, message.content: {type: tool_result, content: tide}}
