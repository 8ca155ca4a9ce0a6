description: /cost is answered locally, /compactor is no command, and /clear begins a new session.
replies:
  - content: [text: Good morning.]
  - content: [text: I know no such command.]
  - content: [text: Good morning again.]
steps:
  - prompt: Greet me.
  - wait: result
  - prompt: /cost
  - wait: result
  - prompt: /compactor
  - wait: result
  - prompt: /clear
  - wait: result
  - prompt: Greet me.
  - wait: result
expect:
  - line: {type: assistant, message.model: <synthetic>, message.content.text: "*cost*"}
  - line: {status: compacting}
    count: 0
  - line: conversation_reset
