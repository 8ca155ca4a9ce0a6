description: The CLI refuses to start with a flag that it does not know.
args: [--no-such-flag]
expect:
  - stderr: "*unknown option*--no-such-flag*"
  - exit: 1
  - finding: start-failed
    reason: The flag is unknown on purpose.
