description: The client has the CLI undo the edits of a turn.
env: {CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING: "1"}
args: [--permission-mode, acceptEdits]
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: rope}}
  - content: [text: The list is saved.]
steps:
  - send: '{"type":"user","uuid":"11111111-1111-4111-8111-111111111111","message":{"role":"user","content":"Save my shopping list."}}'
  - wait: result
  - wait: {type: command_lifecycle, state: completed}
  - request: {subtype: rewind_files, user_message_id: 11111111-1111-4111-8111-111111111111}
expect:
  - line: {response.response.canRewind: true}
