description: A command hook that runs for over a second reports its output so far.
args: [--include-hook-events]
files:
  .claude/settings.json: |
    {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo sounding; sleep 1.6"}]}]}}
replies:
  - content: [text: Four fathoms.]
steps:
  - prompt: How deep is it?
  - wait: result
expect:
  - in_order: [system/hook_started, {subtype: hook_progress, stdout: sounding*}, system/hook_response, system/init]
