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
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      # INSTALL

      - name: CHECK
      # A new release is no fault of a pull request, so only the other runs try it.
      - name: Gate the newest release
        if: github.event_name != 'pull_request'
        run: CONFORM gate --cli npm:latest --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the recordings of what failed
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: conform-recordings
          path: .conform/*/*.jsonl
          include-hidden-files: true
          if-no-files-found: ignore
