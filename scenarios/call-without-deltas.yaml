description: A call's whole input comes as its block starts, as from some gateways, and a text block stays empty.
args: [--allowedTools, Bash]
replies:
  - content:
      - event: '{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_whole","name":"Bash","input":{"command":"echo high tide"}}}'
      - event: '{"type":"content_block_stop","index":0}'
      - text: ""
    stop_reason: tool_use
  - content: [text: The tide is high.]
steps:
  - prompt: How is the tide?
  - wait: result
expect:
  - line: {type: user, tool_use_result.stdout: high tide}
    since: 2.1.358
