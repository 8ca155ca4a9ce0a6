description: One prompt, answered with streamed text.
replies:
  - content:
      - text: Good morning from the harbour. おはようございます 🌅
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - line: {type: assistant, message.content.text: Good morning from the harbour. おはようございます 🌅}
    count: 1
  - line: {event.delta.type: text_delta}
    count: 2
  - line: {type: result, subtype: success, is_error: false}
  - exit: 0
