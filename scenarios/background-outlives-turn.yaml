description: A command outlives its turn. Its end starts a turn that no prompt asked for, and then the person goes on.
args: [--allowedTools, Bash]
replies:
  - content:
      - tool: {name: Bash, input: {command: "until test -f landed; do sleep 0.1; done", run_in_background: true}}
  - content: [text: I am keeping watch.]
  - content: [text: The boat has landed.]
  - content: [text: The tide is high.]
steps:
  - prompt: Keep watch.
  - wait: result
  - write: {landed: ""}
  - wait: result
  - prompt: How is the tide?
  - wait: result
expect:
  - in_order:
      - {subtype: task_started, task_type: local_bash}
      - {type: result, result: I am keeping watch.}
      - {subtype: task_notification, status: completed}
      - {type: result, result: The boat has landed.}
      - {type: result, result: The tide is high.}
