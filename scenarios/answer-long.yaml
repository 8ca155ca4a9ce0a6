description: An answer of 200 KB, whose lines are longer than a pipe holds and are mostly characters of several bytes.
replies:
  - content:
      - long_text:
          times: 320
          text: |+
            ### Day {n}

            The ferry left at dawn, and the log for day {n} says that the sea was calm — “like glass”, the mate wrote. 🌊
            朝六時に港を出て、昼には島の灯台が見えました。風は弱く、波は穏やかで、乗客は甲板で海を眺めていました。
            午後は霧が出たため速度を落とし、汽笛を鳴らしながら進みました。夕方には霧も晴れて、予定どおり桟橋に着きました。
            積み荷は米と野菜と郵便で、帰りの便には魚を載せます。明日も同じ時刻に出港する予定です。天気は晴れの見込みです。

steps:
  - prompt: Write out the ferry's log.
  - wait: result
expect:
  - line: {type: result, is_error: false, result: "### Day 1*### Day 320*"}
