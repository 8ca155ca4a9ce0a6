description: The client asks about the session between turns.
args: [--enable-auth-status]
files:
  tides.txt: high
replies:
  - content: [text: Oslo.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - request: {subtype: get_settings}
  - request: {subtype: get_context_usage}
  - request: {subtype: mcp_status}
  - request: {subtype: get_session_cost}
  - request: {subtype: get_usage}
  - request: {subtype: get_binary_version}
  - request: {subtype: get_hooks_listing}
  - request: {subtype: list_models}
  - request: {subtype: list_permission_rules}
  - request: {subtype: read_file, path: tides.txt}
expect:
  - line: auth_status
  - line: {response.response.applied.model: claude-*}
  - line: {response.response.categories.name: System prompt}
  - line: {response.response.mcpServers: []}
  - line: {response.response.contents: high}
