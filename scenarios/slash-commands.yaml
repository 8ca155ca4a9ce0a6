description: /cost is answered locally, /compactor is no command, and /clear begins a new session.
replies:
  - content: [text: Good morning.]
  - content: [text: I know no such command.]
  - when: Start afresh
    content: [text: Good morning again.]
steps:
  - prompt: Greet me.
  - wait: result
  - prompt: /cost
  - wait: result
  - prompt: /compactor
  - wait: result
  - prompt: /clear
  - wait: result
  - prompt: Start afresh.
  - wait: result
expect:
  - line: {type: assistant, message.model: <synthetic>, message.content.text: "*cost*"}
  - line: {status: compacting}
    count: 0
  - line: conversation_reset
  - line: {type: result, result: I know no such command.}
    since: 2.1.274
  - line: {type: assistant, message.content.text: "Unknown command: /compactor*"}
    until: 2.1.274
