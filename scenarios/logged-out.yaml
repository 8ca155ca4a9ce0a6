description: The CLI has no key and no token, so a message of its own tells the user to log in.
env: {CLAUDE_CODE_OAUTH_TOKEN: ""}
args: [--settings, '{"env": {"ANTHROPIC_API_KEY": ""}}']
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - line: {type: assistant, error: authentication_failed, message.content.text: "*/login*"}
  - line: {type: result, is_error: true}
