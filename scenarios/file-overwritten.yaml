description: The model reads a file and writes over it, so the call's result holds the old text and a patch.
files:
  list.txt: "rope\ntar\n"
replies:
  - content:
      - tool: {name: Read, input: {file_path: list.txt}}
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: "rope\nlamp\n"}}
  - content: [text: The lamp replaces the tar.]
steps:
  - prompt: Swap the tar for a lamp.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: user, tool_use_result: {type: update, originalFile: "rope\ntar\n"}}
