description: A PDF file is attached to a prompt.
replies:
  - content: [text: The page is blank.]
steps:
  - prompt:
      - {type: text, text: "What does this chart show?"}
      - type: document
        source:
          type: base64
          media_type: application/pdf
          data: JVBERi0xLjEKMSAwIG9iajw8L1R5cGUvQ2F0YWxvZy9QYWdlcyAyIDAgUj4+ZW5kb2JqCjIgMCBvYmo8PC9UeXBlL1BhZ2VzL0tpZHNbMyAwIFJdL0NvdW50IDE+PmVuZG9iagozIDAgb2JqPDwvVHlwZS9QYWdlL1BhcmVudCAyIDAgUi9NZWRpYUJveFswIDAgOSA5XT4+ZW5kb2JqCnRyYWlsZXI8PC9Sb290IDEgMCBSPj4K
  - wait: result
expect:
  - line: {type: result, result: The page is blank.}
