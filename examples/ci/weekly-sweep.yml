# Copy to .github/workflows/. Facts expire without a commit, so this checks the whole archive every week.
# It also fills the default branch's caches, which pull requests can read.
name: Notes sweep
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  engramlint:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # A file's age comes from its last commit.
          persist-credentials: false
      - id: notes
        uses: OWNER/engramlint@v0.1.0
        with:
          budget: 3600
          sarif-file: ${{ runner.temp }}/engramlint.sarif
      # Leave this step out if the repository has no code scanning.
      - if: ${{ !cancelled() && contains(fromJSON('["0", "1"]'), steps.notes.outputs.exit-code) }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/engramlint.sarif
          category: engramlint
