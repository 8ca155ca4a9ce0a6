description: After a result, the CLI suggests what the user might type next.
env: {CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "1"}
initialize: {promptSuggestions: true}
replies:
  - content:
      - tool: {name: Bash, input: {command: echo high}}
  - content: [text: The tide is high.]
  - {side: prompt_suggestion, content: [text: check the wind]}
steps:
  - prompt: How is the tide?
  - wait: result
  - wait: prompt_suggestion
expect:
  - line: {type: prompt_suggestion, suggestion: check the wind}
