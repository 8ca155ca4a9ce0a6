description: Two commands run in the background. One ends, and the other runs on for another turn.
args: [--allowedTools, Bash]
replies:
  - content:
      - tool: {name: Bash, input: {command: "until test -f ferry; do sleep 0.1; done", run_in_background: true}}
  - content:
      - tool: {name: Bash, input: {command: "until test -f trawler; do sleep 0.1; done", run_in_background: true}}
  - content: [text: I am keeping watch.]
  - content: [text: The ferry has landed.]
  - content: [text: So has the trawler.]
steps:
  - prompt: Watch for both boats.
  - wait: result
  - write: {ferry: ""}
  - wait: result
  - write: {trawler: ""}
  - wait: result
expect:
  - {line: {subtype: task_notification, status: completed}, count: 2}
