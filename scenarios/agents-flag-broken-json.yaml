description: Broken JSON in --agents was once ignored in silence, and is now refused.
args: [--agents, '{"general-purpose":']
replies:
  - content: [text: I started anyway.]
steps:
  - prompt: Are you running?
  - wait: result
expect:
  - line: result/success
    until: 2.1.242
  - stderr: "*Invalid --agents*"
    since: 2.1.242
  - exit: 1
    since: 2.1.242
  - finding: start-failed
    reason: The JSON is broken on purpose.
    since: 2.1.242
