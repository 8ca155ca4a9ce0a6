description: The CLI dies while a permission waits, and the person goes on.
replies:
  - content: [text: The capital is Oslo.]
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: Save my shopping list.
  - wait_all: [control_request/can_use_tool, stream_event/message_stop]
  - fault: die
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
