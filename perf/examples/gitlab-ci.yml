# Measures the target branch and then the merge request on one runner, and fails on a regression.
perf:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: perf  # one at a time: a second job would disturb the times
  allow_failure:
    exit_codes: 3  # too noisy to tell: shown as a warning
  variables:
    GIT_DEPTH: 0
  before_script:
    - scripts/setup build test
  script:
    - git worktree add --force --detach build/base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - build/base/scripts/perf -o base.json
    - scripts/perf -o perf.json --compare base.json
  artifacts:
    when: always
    paths: [base.json, perf.json, perf.png]
