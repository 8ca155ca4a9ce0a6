description: A prompt holds a document, and the answer cites it.
args: [--replay-user-messages]
replies:
  - content:
      - text: High tide is at noon.
      - citation: {type: char_location, cited_text: "High: 12:00", document_index: 0, document_title: Tides, start_char_index: 0, end_char_index: 11}
steps:
  - prompt:
      - {type: document, title: Tides, citations: {enabled: true}, source: {type: text, media_type: text/plain, data: "High: 12:00"}}
      - {type: text, text: "When is high tide?"}
  - wait: result
expect:
  - line: {isReplay: true, message.content.type: document}
  - line: {event.delta.citation.type: char_location}
