# Copy to .github/workflows/conformance.yml. The runners need opconform on PATH.
# These actions run on Node 24, so a self-hosted runner must be of version 2.327.1 or later.
name: conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  DEVICE: build/libacme.so

jobs:
  # Built once, since the merge refuses shards whose plugins differ by a byte.
  build:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v7
      - run: cmake -S . -B build && cmake --build build
      - uses: actions/upload-artifact@v7
        with:
          name: plugin
          path: build/libacme.*
          overwrite: true

  shard:
    needs: build
    runs-on: self-hosted
    strategy:
      fail-fast: false # A shard that finds a bug must not cancel the others.
      matrix:
        shard: [0, 1, 2, 3]
    env:
      SHARD: ${{ strategy.job-index }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: plugin
          path: build
      - run: opconform run --device "$DEVICE" --shard "$SHARD/$SHARDS" --out "shards/$SHARD"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }} # Also after a shard has failed.
    runs-on: self-hosted
    permissions:
      contents: read
      checks: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: opconform report shards/*/report.json --require conformance/required.json --out merged
      # To accept a change, commit merged/report.json as the baseline.
      - run: opconform diff conformance/baseline.json merged/report.json
        if: ${{ !cancelled() }}
      - run: cat merged/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: mikepenz/action-junit-report@v6
        if: ${{ !cancelled() }}
        with:
          report_paths: merged/junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: conformance
          path: |
            merged
            !merged/cases.jsonl
          overwrite: true
