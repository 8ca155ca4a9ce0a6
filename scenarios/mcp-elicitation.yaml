description: An MCP server asks the user for a form and for a visit to a page, and the client then manages the server.
args: [--mcp-config, '{"mcpServers": {"harbour": {"command": "sh", "args": ["server.sh"]}}}', --allowedTools, mcp__harbour__moor]
initialize:
  hooks:
    Elicitation: &hook [hookCallbackIds: [any]]
    ElicitationResult: *hook
answers:
  - {to: control_request/hook_callback, with: {}}
  - {to: {request.mode: form}, with: {action: accept, content: {berth: B7}}}
  - {to: {request.mode: url}, with: {action: accept}}
files:
  server.sh: |
    say() { echo "{\"jsonrpc\":\"2.0\",$1}"; }
    while read -r line; do
      id=$(echo "$line" | sed -n 's/.*\("id":[^,}]*\).*/\1/p')
      case $line in
        *'"initialize"'*) say "$id"',"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"harbour","version":"1.0.0"}}' ;;
        *'"tools/list"'*) say "$id"',"result":{"tools":[{"name":"moor","description":"Books a berth","inputSchema":{"type":"object"}}]}' ;;
        *'"tools/call"'*)
          call=$id
          say '"id":"berth","method":"elicitation/create","params":{"message":"Which berth?","requestedSchema":{"type":"object","properties":{"berth":{"type":"string"}}}}' ;;
        *'"id":"berth"'*) say '"id":"fee","method":"elicitation/create","params":{"mode":"url","message":"Pay the fee.","url":"https://example.com/fee","elicitationId":"fee"}' ;;
        *'"id":"fee"'*)
          say '"method":"notifications/elicitation/complete","params":{"elicitationId":"fee"}'
          say "$call"',"result":{"content":[{"type":"text","text":"Booked."}]}' ;;
        *'"id"'*) say "$id"',"error":{"code":-32601,"message":"No such method"}' ;;
      esac
    done
replies:
  - content:
      - tool: {name: mcp__harbour__moor}
  - content: [text: Berth B7 is yours.]
steps:
  - prompt: Book a berth.
  - wait: result
  - request: {subtype: mcp_status}
  - request: {subtype: mcp_reconnect, serverName: harbour}
  - request: {subtype: mcp_toggle, serverName: harbour, enabled: false}
  - request: {subtype: mcp_set_servers, servers: {}}
expect:
  - line: system/elicitation_complete
  - in_order:
      - {request.input.hook_event_name: Elicitation}
      - {request.subtype: elicitation, request.message: "Which berth?"}
      - {request.input.hook_event_name: ElicitationResult}
      - {type: user, message.content.content.text: Booked.}
      - {response.response.mcpServers: {name: harbour, status: connected}}
