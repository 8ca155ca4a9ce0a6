description: A command runs on after its turn, until the client stops it.
answers:
  - {to: control_request/can_use_tool, with: {behavior: allow}}
replies:
  - content:
      - tool: {name: Bash, input: {command: sleep 600, run_in_background: true}}
  - content: [text: I am keeping watch.]
steps:
  - prompt: Keep watch.
  - wait: result
  - request: {subtype: get_task_output}
  - request: {subtype: stop_task}
expect:
  - in_order: [{subtype: task_started, task_type: local_bash}, result, {subtype: task_notification, status: stopped}]
