description: The API runs code, an editor and a search for tools, and each has a result of its own type.
replies:
  - content:
      - block: {type: server_tool_use, id: srvtoolu_01, name: code_execution, input: {code: print(7)}}
      - block:
          type: code_execution_tool_result
          tool_use_id: srvtoolu_01
          content: {type: code_execution_result, stdout: "7\n", stderr: "", return_code: 0, content: []}
      - block: {type: server_tool_use, id: srvtoolu_02, name: bash_code_execution, input: {command: echo 7}}
      - block:
          type: bash_code_execution_tool_result
          tool_use_id: srvtoolu_02
          content: {type: bash_code_execution_result, stdout: "7\n", stderr: "", return_code: 0, content: []}
      - block: {type: server_tool_use, id: srvtoolu_03, name: text_editor_code_execution, input: {command: view, path: boats.txt}}
      - block:
          type: text_editor_code_execution_tool_result
          tool_use_id: srvtoolu_03
          content: {type: text_editor_code_execution_tool_result_error, error_code: file_not_found}
      - block: {type: server_tool_use, id: srvtoolu_04, name: tool_search_tool_regex, input: {query: boats}}
      - block:
          type: tool_search_tool_result
          tool_use_id: srvtoolu_04
          content: {type: tool_search_tool_search_result, tool_references: []}
      - text: There are seven boats.
steps:
  - prompt: Count the boats.
  - wait: result
expect:
  - {line: {type: assistant, message.content.type: "*_tool_result"}, count: 4}
