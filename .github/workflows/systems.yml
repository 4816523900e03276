# Runs the main job and the course on Linux, macOS and Windows. The whole suite is .ci/run.
name: systems

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install
        run: python -m pip install -e ".[lab,local]" hypothesis matplotlib pytest pytest-timeout
      - name: Replay the course, and test what differs between systems
        run: python -m pytest tests/systems tests/test_course.py
      - name: Install a wheel and a git URL, and run a cell
        run: python tests/install/matrix.py --newest python
