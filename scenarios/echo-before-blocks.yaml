description: A prompt's echo comes before an answer of two blocks. Older releases send it between their lines.
args: [--replay-user-messages]
replies:
  - content: [text: Good morning., text: The tide is high.]
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - in_order: [{type: user, isReplay: true}, stream_event/message_start]
    since: 2.1.211
  - in_order: [stream_event/content_block_delta, {type: user, isReplay: true}, assistant]
    until: 2.1.211
