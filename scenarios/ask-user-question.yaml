description: A question to the user comes as a permission request, and the answers go back in its input.
replies:
  - content:
      - tool:
          name: AskUserQuestion
          input:
            questions:
              - question: Which way shall we travel?
                header: Route
                multiSelect: false
                options:
                  - {label: Ferry, description: Slow and calm}
                  - {label: Train, description: Quick and crowded}
  - content: [text: The ferry it is.]
steps:
  - prompt: Plan the trip.
  - wait: {request.subtype: can_use_tool, request.tool_name: AskUserQuestion}
  - answer: {behavior: allow, updatedInput: {answers: {"Which way shall we travel?": Ferry}}}
  - wait: result
expect:
  - line: {type: user, message.content: {type: tool_result, content: "*Ferry*"}}
