description: Two permissions wait at once. The client answers the later one first, and the results come out of call order.
args: [--settings, '{"permissions": {"ask": ["Read"]}}']
files:
  north.txt: Rocks.
  south.txt: Open water.
replies:
  - content:
      - tool: {name: Read, input: {file_path: north.txt}}
      - hold: second
      - tool: {name: Read, input: {file_path: south.txt}}
  - content: [text: The south is clear.]
steps:
  - prompt: Read both charts.
  - wait: {request.input.file_path: "*north.txt"}
  - release: second
  - wait: {request.input.file_path: "*south.txt"}
  - answer: {behavior: allow}
  - wait: {type: user, message.content.content: "*Open water.*"}
  - answer: {behavior: deny, message: Not that chart.}
  - wait: result
expect:
  - in_order:
      - {type: user, message.content.content: "*Open water.*"}
      - {type: user, message.content.content: Not that chart.}
