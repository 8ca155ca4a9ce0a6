description: The API runs a search and a fetch that fails. Their results come in assistant lines, and the text has a citation.
replies:
  - content:
      - event: '{"type":"ping"}'
      - block: {type: server_tool_use, id: srvtoolu_01, name: web_search, input: {query: tides in Oslo}}
      - block:
          type: web_search_tool_result
          tool_use_id: srvtoolu_01
          content:
            - {type: web_search_result, url: "https://example.com/tides", title: Tides, encrypted_content: c2NyaXB0ZWQ=, page_age: null}
      - block: {type: server_tool_use, id: srvtoolu_02, name: web_fetch, input: {url: "https://example.com/tides"}}
      - block:
          type: web_fetch_tool_result
          tool_use_id: srvtoolu_02
          content: {type: web_fetch_tool_result_error, error_code: url_not_accessible}
      - text: High tide is at noon.
      - citation: {type: web_search_result_location, url: "https://example.com/tides", title: Tides, encrypted_index: c2NyaXB0ZWQ=, cited_text: "High: 12:00"}
steps:
  - prompt: When is high tide in Oslo?
  - wait: result
expect:
  - line: {type: assistant, message.content.type: web_search_tool_result}
  - line: {type: assistant, message.content.content.error_code: url_not_accessible}
  - line: {event.delta.type: citations_delta}
  - {line: user, count: 0}
