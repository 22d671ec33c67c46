name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  every-part:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        env:
          # PyPI's torch for Linux brings gigabytes of CUDA.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      # Tests compare bytes.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[test,postgres,lsp,llm]" uv
      - run: engramlint model pull --judge tuned && engramlint model pull --judge stock
      # Without CI, a test whose outside part is absent is skipped. The other job has them all.
      - run: CI='' pytest --numprocesses 2 --dist loadfile -ra
      - run: python scripts/try_install.py --git
        if: ${{ !cancelled() }}
      - run: python scripts/try_install.py --lowest
        if: ${{ !cancelled() && matrix.python == '3.11' }}
