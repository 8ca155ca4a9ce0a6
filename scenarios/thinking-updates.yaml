description: The default display is `updates`, under which a thinking block can hold a few words on the model's progress.
replies:
  - content:
      - event: '{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}'
      - event: '{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Next I will read the tide table."}}'
      - event: '{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2NyaXB0ZWQ="}}'
      - event: '{"type":"content_block_stop","index":0}'
      - tool: {name: Bash, input: {command: echo high}}
  - content: [text: The tide is high.]
steps:
  - prompt: How is the tide?
  - wait: result
expect:
  - api: {thinking_display: updates}
    since: 2.1.287
  - line: {type: assistant, message.content.thinking: Next I will read the tide table.}
