# Checks each day whether the newest Claude Code CLI changes what this client sees. It needs no key.
name: conform

on:
  pull_request:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  conform:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      # INSTALL

      - name: CHECK

      # A new release is no fault of a pull request, so only the other runs try it, also if the step above has failed.
      - name: Gate the newest release
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' && github.event_name != 'pull_request' }}
        run: |
          report="$RUNNER_TEMP/gate.md" status=0
          CONFORM gate --cli npm:latestJOBS --format markdown > "$report" || status=$?
          # What the report quotes is no command to the runner.
          token="$RANDOM$RANDOM$RANDOM"
          echo "::stop-commands::$token"; cat "$report"; echo "::$token::"
          {
            # GitHub drops a summary of more than 1 MiB.
            [ "$(wc -c < "$report")" -le 1000000 ] || printf 'This report is cut short. The log has all of it.\n\n'
            head -c 1000000 "$report"
          } >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      - name: Keep the recordings of what failed
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: conform-recordings
          path: |
            .conform/*/*.jsonl
            conform-failures
          include-hidden-files: true
          if-no-files-found: ignore
