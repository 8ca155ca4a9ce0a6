description: The CLI refuses to start when the --settings file is not found from its own folder.
args: [--settings, nowhere.json]
expect:
  - stderr: "*Settings file not found*"
  - exit: 1
  - finding: start-failed
    reason: The file is missing on purpose.
