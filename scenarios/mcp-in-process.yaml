description: The client is itself an MCP server, and its JSON-RPC travels inside control requests.
args: [--mcp-config, '{"mcpServers": {"harbour": {"type": "sdk", "name": "harbour"}}}']
answers:
  - to: {request.message.method: initialize}
    with:
      mcp_response:
        jsonrpc: "2.0"
        result: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: harbour, version: 1.0.0}}
  - to: {request.message.method: notifications/*}
    with: {mcp_response: {jsonrpc: "2.0", id: 0, result: {}}}
  - to: {request.message.method: tools/list}
    with:
      mcp_response:
        jsonrpc: "2.0"
        result: {tools: [{name: tide, description: Tells the tide, inputSchema: {type: object}}]}
replies:
  - content:
      - tool: {name: mcp__harbour__tide}
  - content: [text: The tide is high.]
steps:
  - wait: {request.message.method: tools/list}
  - prompt: How is the tide?
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: {request.message.method: tools/call}
  - answer: {mcp_response: {jsonrpc: "2.0", result: {content: [{type: text, text: high}]}}}
  - wait: result
expect:
  - line: {subtype: init, mcp_servers: {name: harbour, status: connected}}
  - line: {type: user, message.content.content.text: high}
