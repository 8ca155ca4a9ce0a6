description: Resuming a session that does not exist is refused with one failed result.
args: [--resume, 11111111-1111-4111-8111-111111111111]
expect:
  - exit: 1
  - line: {type: result, is_error: true}
  - {finding: start-failed, reason: There is no such session.}
