# Shadow mode: every test runs as before, and ripple reports what selection would have missed and saved.
# Copy to .github/workflows/, put your copy of ripple in place of `your-org/ripple`, and adapt the npm lines.
name: Tests
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: ${{ github.event_name == 'pull_request' && 2 || 0 }}
      - id: recording
        uses: actions/cache/restore@v4
        with:
          path: main.recording
          key: recording-${{ github.sha }}
          restore-keys: recording-
      - name: Fetch the recorded commit
        if: steps.recording.outputs.cache-matched-key != ''
        continue-on-error: true
        shell: bash
        env:
          KEY: ${{ steps.recording.outputs.cache-matched-key }}
        run: git cat-file -e "${KEY#recording-}" || git fetch --depth=1 origin "${KEY#recording-}"
      - id: ripple
        uses: your-org/ripple/.github/actions/plan@main
        with:
          recordings: main.recording
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: npm test -- --reporter=default --reporter=junit --outputFile.junit=junit.xml
      - name: Audit the plan
        if: ${{ !cancelled() && steps.ripple.outputs.planned == 'true' }}
        continue-on-error: true
        shell: bash
        env:
          FOLDER: ${{ steps.ripple.outputs.folder }}
        run: |
          "$FOLDER/bin/ripple" audit --plan "$FOLDER/plan/plan.json" junit.xml 2>&1 |
            sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

  # Leave this job out to try selection by declaration alone.
  record:
    if: github.event_name == 'push'
    continue-on-error: true
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: your-org/ripple/.github/actions/plan@main
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - name: Record every test
        shell: bash
        run: |
          "$RUNNER_TEMP/ripple/bin/ripple" record --out main.recording
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: main.recording
          key: recording-${{ github.sha }}
