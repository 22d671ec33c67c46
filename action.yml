name: engramlint
description: Check a Markdown knowledge archive for expired facts, broken links and contradictions
branding:
  icon: book-open
  color: blue

inputs:
  paths:
    description: The files or folders to check, one on each line.
    default: .
  since:
    description: >-
      Report only what is new since the merge base with this revision. `auto` is the base branch of a pull
      request, and otherwise the whole archive; an empty value is always the whole archive.
    default: auto
  fail-on:
    description: Fail from this severity up (error, warning, notice or never).
    default: warning
  select:
    description: Run only these rules.
    default: ""
  ignore:
    description: Do not run these rules.
    default: ""
  budget:
    description: Stop scoring after this many seconds. The next run goes on from the cached scores.
    default: ""
  sarif-file:
    description: Also write a SARIF report to this file.
    default: ""
  python-version:
    description: The Python that runs engramlint. The job's own is left as it is.
    default: "3.12"

outputs:
  exit-code:
    description: 0 if clean, 1 for findings, 2 if the check could not run.
    value: ${{ steps.check.outputs.exit-code }}

# Inputs reach a script only through its environment, and so are never read as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install engramlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Without -I, Python would import a venv.py or pip.py from the checkout.
        venv="$RUNNER_TEMP/engramlint/venv"
        "$PYTHON" -I -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        models=$(cd "$GITHUB_ACTION_PATH/src/engramlint/models" &&
          find . -type f ! -name '*.pyc' | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cksum | cksum | cut -d ' ' -f 1)
        {
          echo "command=$bin/engramlint"
          echo "models=$models"
        } >> "$GITHUB_OUTPUT"

    - id: models
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/engramlint/models
        # An entry is named for the models in it, or one from `lite` would keep the judge out for good.
        key: engramlint-models-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.models }}-embedder.tuned
        restore-keys: engramlint-models-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.models }}-

    - id: scores
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/engramlint/cache
        key: engramlint-scores-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
        restore-keys: engramlint-scores-${{ runner.os }}-

    - id: check
      name: Check the notes
      shell: bash
      env:
        COMMAND: ${{ steps.install.outputs.command }}
        ENGRAMLINT_MODEL_DIR: ${{ runner.temp }}/engramlint/models
        ENGRAMLINT_CACHE_DIR: ${{ runner.temp }}/engramlint/cache
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SELECT: ${{ inputs.select }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        since="$INPUT_SINCE"
        [ "$since" != auto ] || since="${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}"
        # A push that creates a branch has only zeros for the commit before it.
        [[ ! "$since" =~ ^0{40,}$ ]] || since=
        arguments=(--format=github "--fail-on=$INPUT_FAIL_ON" "--output=markdown=$GITHUB_STEP_SUMMARY")
        [ -z "$since" ] || arguments+=("--since=$since")
        [ -z "$INPUT_SELECT" ] || arguments+=("--select=$INPUT_SELECT")
        [ -z "$INPUT_IGNORE" ] || arguments+=("--ignore=$INPUT_IGNORE")
        [ -z "$INPUT_BUDGET" ] || arguments+=("--budget=$INPUT_BUDGET" --download)
        [ -z "$INPUT_SARIF_FILE" ] || arguments+=("--output=sarif=$INPUT_SARIF_FILE")
        arguments+=(--)
        while IFS= read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<< "$INPUT_PATHS"
        status=0
        "$COMMAND" check "${arguments[@]}" || status=$?
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        built=
        for folder in "$ENGRAMLINT_MODEL_DIR"/*-*; do
          name="${folder##*/}"
          [ ! -d "$folder" ] || built="${built:+$built.}${name%%-*}"
        done
        [ -z "$built" ] || echo "built=$built" >> "$GITHUB_OUTPUT"
        exit "$status"

    # Saved in steps of their own, since actions/cache saves nothing once findings have failed the job.
    - if: ${{ !cancelled() && steps.check.outputs.built != '' && !endsWith(steps.models.outputs.cache-matched-key, format('-{0}', steps.check.outputs.built)) }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/engramlint/models
        key: engramlint-models-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.models }}-${{ steps.check.outputs.built }}

    - if: ${{ !cancelled() && steps.check.outputs.exit-code != '' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/engramlint/cache
        key: ${{ steps.scores.outputs.cache-primary-key }}
