description: The person types an answer to one question, and to another picks two options and types a third.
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
              - question: What shall we pack?
                header: Bags
                multiSelect: true
                options:
                  - {label: Rope, description: For the mooring}
                  - {label: Tar, description: For the hull}
  - content: [text: We walk with a light.]
steps:
  - prompt: Plan the trip.
  - wait: {request.subtype: can_use_tool, request.tool_name: AskUserQuestion}
  - answer:
      behavior: allow
      updatedInput:
        answers: {"Which way shall we travel?": On foot, "What shall we pack?": "Rope, Tar, a lamp"}
  - wait: result
expect:
  - line: {type: user, message.content: {type: tool_result, content: "*On foot*Rope, Tar, a lamp*"}}
