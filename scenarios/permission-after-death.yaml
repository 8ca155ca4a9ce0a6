description: The CLI dies between two turns, and the one that takes its place still asks before it writes.
replies:
  - content: [text: The capital is Oslo.]
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\n"}}
  - content: [text: I left the list alone.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - fault: die
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Leave that file alone.}
  - wait: result
expect:
  - line: {type: result, permission_denials.tool_name: Write}
