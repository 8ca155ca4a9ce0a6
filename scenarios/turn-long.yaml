description: One turn has 120 tool calls, and so hundreds of lines even with no stream events. Another turn follows it.
partial_messages: false
files:
  tides.txt: high
replies:
  - &ten
    content: [&call {tool: {name: Read, input: {file_path: tides.txt}}}, *call, *call, *call, *call, *call, *call, *call, *call, *call]
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - *ten
  - content: [text: The tide is high.]
  - content: [text: The wind is low.]
steps:
  - prompt: How is the tide?
  - wait: result
  - prompt: How is the wind?
  - wait: result
expect:
  - {line: assistant, count: 122}
  - in_order: [{result: The tide is high.}, {result: The wind is low.}]
