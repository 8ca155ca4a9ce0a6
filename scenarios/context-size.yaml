description: A turn of two requests, so that its summed usage is about twice the size of the context.
files:
  log.txt: The ferry left at dawn.
replies:
  - content:
      - tool: {name: Read, input: {file_path: log.txt}}
    input_tokens: 300
    usage: {cache_creation_input_tokens: 12000}
  - content: [text: It left at dawn.]
    input_tokens: 200
    usage: {cache_creation_input_tokens: 500, cache_read_input_tokens: 12000}
steps:
  - prompt: When did the ferry leave?
  - wait: result
expect:
  - line: {type: assistant, message.usage: {input_tokens: 200, cache_read_input_tokens: 12000}}
  - line: {type: result, usage: {input_tokens: 500, cache_creation_input_tokens: 12500}}
