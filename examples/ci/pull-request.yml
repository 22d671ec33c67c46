# Copy to .github/workflows/. Fails a pull request for the findings that it brings, and for no others.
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
          fetch-depth: 0 # The comparison needs the base branch.
          persist-credentials: false
      - uses: OWNER/engramlint@v0.1.0
