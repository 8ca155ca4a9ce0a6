description: The person stops a command that runs, and each of the next two prompts gets its own answer.
args: [--allowedTools, Bash]
replies:
  - content:
      - tool: {name: Bash, input: {command: tail -f /dev/null}}
  - content: [text: The tide is high.]
  - content: [text: The wind is low.]
steps:
  - prompt: Keep watch.
  - wait_all: [assistant, stream_event/message_stop]
  - interrupt
  - wait: result
  - prompt: How is the tide?
  - wait: result
  - prompt: How is the wind?
  - wait: result
expect:
  - in_order: [result/error_during_execution, {result: The tide is high.}, {result: The wind is low.}]
