description: The lines of an answer come in several writes, cut inside characters and runs of spaces.
replies:
  - content: [text: "Tromsø    東京    🌊"]
steps:
  - fault: split
  - prompt: Name the ports.
  - wait: result
expect:
  - line: {type: result, result: "Tromsø    東京    🌊"}
