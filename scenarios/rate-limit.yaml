description: A subscriber nears the limit and then meets it. The token is a dummy, like the key that it replaces.
env: {CLAUDE_CODE_OAUTH_TOKEN: conform-dummy-token, TZ: UTC}
args: [--settings, '{"env": {"ANTHROPIC_API_KEY": ""}}']
replies:
  - content: [text: Oslo.]
    headers:
      anthropic-ratelimit-unified-status: allowed_warning
      anthropic-ratelimit-unified-reset: "4102444800"
      anthropic-ratelimit-unified-representative-claim: five_hour
      anthropic-ratelimit-unified-5h-utilization: "0.95"
      anthropic-ratelimit-unified-5h-reset: "4102444800"
      anthropic-ratelimit-unified-5h-surpassed-threshold: "0.9"
  - error: {status: 429, message: The limit is reached.}
    headers:
      x-should-retry: "false"
      anthropic-ratelimit-unified-status: rejected
      anthropic-ratelimit-unified-reset: "4102444800"
      anthropic-ratelimit-unified-representative-claim: five_hour
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: And of Peru?
  - wait: result
expect:
  - in_order:
      - {type: rate_limit_event, rate_limit_info.status: allowed_warning}
      - {type: rate_limit_event, rate_limit_info.status: rejected}
      - {type: assistant, error: rate_limit}
      - {type: result, is_error: true}
