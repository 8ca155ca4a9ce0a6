# Builds and tests the packages for each platform. For a tag such as v1.2.3, it then publishes them.
# PyPI, npm and crates.io must each name this workflow as a trusted publisher, with the environment `release`.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: cargo test --locked
      - run: python packaging/build
      - run: python packaging/check
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/packages

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          path: target/built
      # Every platform has built the main npm package. This takes one, and fails if the tag is not its version.
      - name: Gather the packages
        run: |
          mkdir target/wheels target/platforms
          mv "target/built/ubuntu-22.04/claude-conform-${GITHUB_REF_NAME#v}.tgz" target/main.tgz
          mv target/built/*/*.whl target/wheels
          mv target/built/*/claude-conform-[a-z]*.tgz target/platforms
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: target/wheels
      - name: Publish to npm, the main package last
        run: for package in ./target/platforms/*.tgz ./target/main.tgz; do npm publish "$package"; done
      - uses: rust-lang/crates-io-auth-action@v1
        id: crates
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && cargo +1.95 publish --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
