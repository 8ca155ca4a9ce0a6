description: An interrupt cuts text short, and the session takes another prompt.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
  - content: [text: "Yes, I am listening."]
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - request: {subtype: interrupt}
  - wait: result
  - prompt: Can you hear me?
  - wait: result
expect:
  - in_order:
      - {type: assistant, aborted: true, message.content.text: The ferry left at dawn with nobody at the}
      - result/error_during_execution
      - result/success
  - line: stream_event/message_stop
    count: 2
    since: 2.1.290
  - line: stream_event/message_stop
    count: 1
    until: 2.1.290
