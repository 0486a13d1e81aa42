name: Toolkit wheels

on:
  workflow_dispatch:
  pull_request:
    paths: ["engine/**", "toolkit/**", ".github/workflows/wheels.yml"]
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install cibuildwheel==4.4.0
      # One abi3 wheel, which it installs and tests. The settings are in toolkit/pyproject.toml.
      - run: python -m cibuildwheel toolkit --output-dir wheels
      - uses: actions/upload-artifact@v4
        with:
          name: toolkit-${{ matrix.os }}
          path: wheels/*.whl
