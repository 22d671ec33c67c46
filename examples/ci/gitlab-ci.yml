# Add to .gitlab-ci.yml. A merge request fails for what it brings; the default branch and schedules check all.
engramlint:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
    # GitLab caches only what lies inside the checkout.
    ENGRAMLINT_CACHE_DIR: $CI_PROJECT_DIR/.engramlint-cache/scores
    ENGRAMLINT_MODEL_DIR: $CI_PROJECT_DIR/.engramlint-cache/models
  cache:
    key: engramlint
    paths: [.engramlint-cache]
    when: always
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install git+https://github.com/OWNER/engramlint@v0.1.0
  script:
    # Models and scores that came with the commit could answer for the notes.
    - test -z "$(git ls-files .engramlint-cache)" || { echo ".engramlint-cache must not be committed"; exit 2; }
    # GitLab compares this report with the default branch's, so it must hold every finding.
    - engramlint check --fail-on never --statistics --output gitlab=gl-code-quality-report.json
    - engramlint check ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"}
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
