# Checks each day whether the newest Claude Code CLI changes what this client sees. It needs no key.
name: conform

on:
  pull_request:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conform:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # To install from a git repository instead: cargo install --git URL claude-conform --locked
      - name: Install conform
        run: cargo install claude-conform --locked

      # To judge your own client too, add --client 'COMMAND' to both commands.
      - name: Replay the baseline
        run: conform replay captures --require-snapshots --format github
      # A new release is no fault of a pull request, so only the other runs try it.
      - name: Gate the newest release
        if: github.event_name != 'pull_request'
        run: conform gate --cli npm:latest --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the recordings of what failed
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: conform-recordings
          path: .conform/*/*.jsonl
          include-hidden-files: true
          if-no-files-found: ignore
