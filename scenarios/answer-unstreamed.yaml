description: The model speaks and calls a tool. Its next stream breaks at once, so the answer comes whole, with no deltas.
replies:
  - content:
      - text: Let me look at the tide table first.
      - tool: {name: Bash, input: {command: echo high}}
  - content: [error: {status: 500, message: The scripted API broke.}]
  - content: [text: "The tide is high, so the ferry can leave the harbour at noon."]
steps:
  - prompt: How is the tide?
  - wait: result
expect:
  - api: {reply: 3, stream: false}
