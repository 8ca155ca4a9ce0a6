# Adds each new release of the CLI to protocol-history.tsv, and proposes that as a pull request. It needs no key.
name: history

on:
  schedule:
    - cron: "41 4 * * *"
  workflow_dispatch:

concurrency: history

permissions:
  contents: read

jobs:
  # This job runs releases that nobody has looked at yet, so it can't write to the repository.
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: cargo build --locked --release
      # The file is whole at every moment, and the next run goes on from there. 124 is the status of a timeout.
      - run: timeout 90m target/release/conform history --update || [ $? = 124 ]
      - run: UPDATE_DOCS=1 cargo test --locked --lib docs
      - uses: actions/upload-artifact@v6
        with:
          name: history
          path: |
            protocol-history.tsv
            docs/protocol.md

  propose:
    needs: record
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: history
      - uses: peter-evans/create-pull-request@v7
        with:
          branch: history
          add-paths: protocol-history.tsv,docs/protocol.md
          commit-message: Add releases to the protocol's history
          title: Add releases to the protocol's history
          body: Written by `conform history --update`.
