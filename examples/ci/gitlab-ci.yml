# Add to .gitlab-ci.yml. A merge request fails for what it brings; the default branch and schedules check all.
engramlint:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
    # Outside the checkout: caches or models that came with a commit could hide its findings.
    KEPT: $CI_BUILDS_DIR/engramlint-$CI_JOB_ID
    ENGRAMLINT_CACHE_DIR: $KEPT/cache
    ENGRAMLINT_MODEL_DIR: $KEPT/models
  cache:
    key: engramlint
    # GitLab carries only what lies inside the checkout, so the folder is moved out and back.
    paths: [.engramlint-cache]
    unprotect: true
    policy: $CACHE_POLICY
    when: always
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: {CACHE_POLICY: pull}
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables: {CACHE_POLICY: pull-push}
  before_script:
    - committed=$(git ls-files .engramlint-cache)
    - if [ -z "$committed" ] && [ -d .engramlint-cache ]; then mv .engramlint-cache "$KEPT"; fi
    - pip install git+https://github.com/OWNER/engramlint@v0.1.0
  script:
    # GitLab compares this report with the default branch's, so it must hold every finding.
    - engramlint check --fail-on never --statistics --output gitlab=gl-code-quality-report.json
    - engramlint check ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"}
  after_script:
    - rm -rf .engramlint-cache
    - if [ -d "$KEPT" ]; then mv "$KEPT" .engramlint-cache; fi
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
