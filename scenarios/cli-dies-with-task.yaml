description: The CLI dies while a command runs in the background, and the person goes on.
args: [--allowedTools, Bash]
replies:
  - content:
      - tool: {name: Bash, input: {command: "until test -f landed; do sleep 0.1; done", run_in_background: true}}
  - content: [text: I am keeping watch.]
  - content: [text: The tide is high.]
steps:
  - prompt: Keep watch.
  - wait: result
  - fault: die
  - prompt: How is the tide?
  - wait: result
expect:
  - line: {subtype: task_started, task_type: local_bash}
