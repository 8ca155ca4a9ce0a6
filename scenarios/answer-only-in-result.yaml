description: A turn has no `assistant` line and no output tokens, as when a gateway replays it, so its answer is only in the `result`.
replies:
  - {content: [text: The capital is Oslo.], usage: {output_tokens: 0}}
steps:
  - fault: mute
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - line: {type: result, result: The capital is Oslo., usage.output_tokens: 0}
