# Selected tests in merge requests, every test on the default branch.
# Copy into .gitlab-ci.yml, set the two variables to your copy of ripple, and adapt the npm lines.
variables:
  RIPPLE_URL: https://git.example.test/your-org/ripple.git
  RIPPLE_REVISION: put-a-commit-id-here

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [plan, test]

plan:
  stage: plan
  image: rust:1.95-bookworm
  allow_failure: true
  variables:
    GIT_DEPTH: "0"
  cache:
    key: ripple-$RIPPLE_REVISION
    paths: [.ripple/bin, .ripple/cache]
  before_script:
    - git fetch origin "$CI_DEFAULT_BRANCH"
    - |
      url="$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw/main.recording?job=everything"
      curl --fail --location --header "JOB-TOKEN: $CI_JOB_TOKEN" --output main.recording "$url" || rm -f main.recording
  script:
    - test -x .ripple/bin/ripple || cargo install --locked --git "$RIPPLE_URL" --rev "$RIPPLE_REVISION" --root .ripple
    - if [ -f main.recording ]; then set -- --by execution --recording main.recording; else set --; fi
    - .ripple/bin/ripple plan "$@" --cache-dir .ripple/cache --out-dir .ripple/plan --shards 4 --budget 120 >/dev/null
  artifacts:
    when: always
    paths: [.ripple/bin, .ripple/plan]

selected:
  stage: test
  image: node:24-bookworm
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - npm ci
  script:
    - |
      # Without a plan, the first job runs every test.
      if [ ! -f .ripple/plan/plan.json ] && [ "$CI_NODE_INDEX" != 1 ]; then exit 0; fi
      status=0
      .ripple/bin/ripple run --plan .ripple/plan/plan.json --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" || status=$?
      # 0 and 1 are the tests' verdict. Any other status means that ripple gave none.
      if [ "$status" -le 1 ]; then exit "$status"; fi
      npm test

everything:
  stage: test
  image: node:24-bookworm
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - npm ci
  script:
    - |
      status=0
      .ripple/bin/ripple record --out main.recording || status=$?
      if [ "$status" -le 1 ]; then exit "$status"; fi
      npm test
  artifacts:
    paths: [main.recording]
