description: /compact is sent during a turn, which makes another request and ends before compacting begins.
replies:
  - content: [text: Oslo.]
  - content:
      - text: Let me check that.
      - hold: checking
      - tool: {name: Bash, input: {command: echo Lima}}
  - content: [text: Lima.]
  - content: [text: <summary>The user asked for two capitals.</summary>]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: {event.delta.text: Let me check that.}
  # With its content as a string, which every release takes for a command. See compact-queued-block.
  - send: '{"type":"user","message":{"role":"user","content":"/compact"}}'
  # The CLI reads stdin in order, so by this response it has queued the prompt.
  - request: {subtype: mcp_status}
  - release: checking
  - wait: result
  - wait: result
expect:
  - in_order:
      - {type: assistant, message.content.name: Bash}
      - {status: requesting}
      - {type: result, result: Lima.}
      - {status: compacting}
      - system/compact_boundary
      - result
