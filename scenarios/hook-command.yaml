description: A SessionStart hook from the project's settings reports its run before the first init.
files:
  .claude/settings.json: |
    {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}}
replies:
  - content: [text: Good morning.]
steps:
  - wait: system/hook_response
  - prompt: Greet me.
  - wait: result
expect:
  - in_order: [system/hook_started, {subtype: hook_response, exit_code: 0}, system/init]
