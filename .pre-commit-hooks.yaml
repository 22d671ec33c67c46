# Rules span files, and pre-commit passes no deleted file, so both hooks take no names and always run.
- id: engramlint
  name: engramlint
  description: Report what a commit or a range brings to a Markdown knowledge archive; with --all-files, everything.
  entry: engramlint hook
  language: python
  pass_filenames: false
  always_run: true
  verbose: true # Or a passing hook would hide what is pending or could not run.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: engramlint-fix
  name: engramlint-fix
  description: Apply the fixes that need no judgment.
  entry: engramlint hook --fix
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
