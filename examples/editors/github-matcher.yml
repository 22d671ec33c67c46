# Annotations from the `concise` log. `--format github` and the action need no matcher.
name: Notes
on: pull_request
permissions:
  contents: read
jobs:
  engramlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx install git+https://github.com/OWNER/engramlint@v0.1.0
      - run: |
          engramlint server --print github > "$RUNNER_TEMP/engramlint.json"
          echo "::add-matcher::$RUNNER_TEMP/engramlint.json"
          engramlint check --format concise
