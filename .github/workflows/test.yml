name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Install make
        if: runner.os == 'Windows'
        run: choco install make --no-progress
      - name: Smoke test of a bare install
        shell: bash
        run: |
          python -m pip install --quiet .
          python .ci/smoke.py
      - name: Tests and demo, as the README runs them
        run: make test demo
