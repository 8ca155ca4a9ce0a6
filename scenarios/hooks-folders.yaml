description: Hooks are called at setup, for a folder's instructions, and for a worktree.
args: [--init]
initialize:
  hooks:
    InstructionsLoaded: &hook [hookCallbackIds: [any]]
    WorktreeCreate: *hook
    WorktreeRemove: *hook
answers:
  - to: {request.input.hook_event_name: WorktreeCreate}
    with: {hookSpecificOutput: {hookEventName: WorktreeCreate, worktreePath: yard}}
  - {to: control_request/hook_callback, with: {}}
  - {to: control_request/can_use_tool, with: {behavior: allow}}
files:
  .claude/settings.json: |
    {"hooks": {"Setup": [{"hooks": [{"type": "command", "command": "echo ready"}]}]}}
  dock/CLAUDE.md: Be brief.
  dock/tides.txt: high
  yard/tides.txt: high
replies:
  - content:
      - tool: {name: Read, input: {file_path: dock/tides.txt}}
  - content:
      - tool: {name: EnterWorktree, input: {name: yard}}
  - content:
      - tool: {name: ExitWorktree, input: {action: remove, discard_changes: true}}
  - content: [text: All is tidy.]
steps:
  - prompt: Look around.
  - wait: result
expect:
  - in_order:
      - {subtype: hook_response, hook_event: Setup}
      - {request.input.hook_event_name: InstructionsLoaded}
      - {request.input.hook_event_name: WorktreeCreate}
      - {request.input.hook_event_name: WorktreeRemove}
