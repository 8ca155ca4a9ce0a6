description: With --replay-user-messages, the CLI echoes each prompt.
args: [--replay-user-messages]
replies:
  - content: [text: Good morning.]
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - in_order: [system/init, {type: user, isReplay: true, message.content.text: Greet me.}, assistant]
