description: A tool that runs for half a minute gets a heartbeat. It takes too long to be built in.
timeout: 60
answers:
  - {to: control_request/can_use_tool, with: {behavior: allow}}
replies:
  - content:
      - tool: {name: Bash, input: {command: tail -f /dev/null}}
steps:
  - prompt: Keep watch.
  - wait: tool_progress
  - request: {subtype: interrupt}
  - wait: result
expect:
  - line: {type: tool_progress, heartbeat: true, tool_use_id: toolu_*-heartbeat-0, parent_tool_use_id: toolu_*}
