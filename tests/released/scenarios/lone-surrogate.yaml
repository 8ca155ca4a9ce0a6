description: Half a surrogate pair from the API reaches the client as it is, and strict JSON parsers refuse it.
replies:
  - content:
      - text: "Half a face: "
      - event: '{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"\ud83d and no more."}}'
steps:
  - prompt: Send me an emoji.
  - wait: result
expect:
  - line: {type: assistant, message.content.text: "Half a face: * and no more."}
  - finding: lone-surrogate
    reason: The scripted API sends one on purpose.
