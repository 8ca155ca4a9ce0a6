description: A prompt that is sent while a permission waits joins the same turn. The text has no spaces.
args: [--replay-user-messages]
optional_flags: [--replay-user-messages]
replies:
  - content:
      - tool: {name: Write, input: {file_path: 買い物.txt, content: 縄}}
  - content: [text: 買い物のリストを保存しました。中身も確かめましたが、縄だけが書いてあります。]
steps:
  - prompt: 買い物のリストを保存して。
  - wait: control_request/can_use_tool
  - prompt: 中身も確かめて。
  - answer: {behavior: allow}
  - wait: result
expect:
  - {line: result, count: 1}
  - {line: {type: user, isReplay: true}, count: 2}
