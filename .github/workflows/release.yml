# Builds and tests the packages for each platform. For a tag such as v1.2.3, it then publishes them.
# Every step is safe to repeat. docs/releasing.md has the steps that are done once, by hand.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

concurrency: release-${{ github.ref }}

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
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014 }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, flags: --compatibility musllinux_1_1 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, flags: --compatibility musllinux_1_1 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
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
      - run: rustup toolchain install 1.95 --profile minimal --target ${{ matrix.target }} --no-self-update && rustup default 1.95
      - run: cargo test --locked
      - run: python packaging/build --target ${{ matrix.target }} ${{ matrix.flags }}
      - run: python packaging/check
      - run: python packaging/check --sdist
        if: matrix.target == 'x86_64-unknown-linux-gnu'
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: target/packages
          overwrite: true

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
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - name: Check the tag and the registries, before anything is published
        run: |
          ls "target/built/x86_64-unknown-linux-gnu/claude-conform-${GITHUB_REF_NAME#v}.tgz"
          packaging/publish ready target/built
          mkdir target/pypi
          cp target/built/*/*.whl target/built/x86_64-unknown-linux-gnu/*.tar.gz target/pypi
      - uses: rust-lang/crates-io-auth-action@v1
        id: crates
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: target/pypi
          skip-existing: true
      - run: packaging/publish npm target/built
      - run: packaging/publish crate target/built
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
