description: The model edits the last line of a file that has no final newline, so the patch has a line that the file lacks.
files:
  list.txt: "rope\ntar"
replies:
  - content:
      - tool: {name: Read, input: {file_path: list.txt}}
  - content:
      - tool: {name: Edit, input: {file_path: list.txt, old_string: tar, new_string: lamp}}
  - content: [text: The lamp replaces the tar.]
steps:
  - prompt: Swap the tar for a lamp.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: user, tool_use_result.structuredPatch.lines: "*No newline at end of file"}
