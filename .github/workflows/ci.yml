name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  INSTALL: uv pip install --compile-bytecode --constraint constraints.txt --editable . --group dev

jobs:
  lint:
    name: Lint and types
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
          activate-environment: true
      - run: $INSTALL
      - run: ruff check
      - run: ruff format --check
      - run: lint-imports
      - run: mypy
      - run: mypy --package tools

  tests:
    name: Tests on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
          activate-environment: true
      - run: $INSTALL
      - run: pytest -n auto

  other-systems:
    name: Fast tests on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash # PowerShell would not expand $INSTALL.
    env:
      PYTHONUTF8: "1" # The tests read their own files without naming an encoding.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.13"
          activate-environment: true
      - run: $INSTALL
      - run: pytest -n auto -m "not slow"

  mutation:
    name: Mutation gate
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The gate needs the merge base.
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
          activate-environment: true
      - run: $INSTALL
      - name: Check the pull request against its base
        if: github.event_name == 'pull_request'
        env:
          BASE: origin/${{ github.base_ref }}
        run: python -m tools.mutation --base "$BASE"
      - name: Check the whole code base
        if: github.event_name == 'workflow_dispatch'
        run: python -m tools.mutation --full
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: mutation-report
          path: mutants/report.*
          if-no-files-found: ignore
