# Selected tests before a merge, every test after it. Make `passed` the required check.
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
  # It runs on main too, because pull requests can restore only the caches that main saved.
  plan:
    runs-on: ubuntu-latest
    outputs:
      any: ${{ steps.ripple.outputs.any }}
      matrix: ${{ steps.ripple.outputs.matrix }}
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
          shard-seconds: 300
      - if: steps.ripple.outputs.planned == 'true'
        continue-on-error: true
        uses: actions/upload-artifact@v4
        with:
          name: ripple
          path: ${{ steps.ripple.outputs.folder }}
          overwrite: true

  # Only a plan that says so skips this job. Without a plan, it runs every test.
  selected:
    needs: plan
    if: ${{ !cancelled() && github.event_name != 'push' && needs.plan.outputs.any != 'false' }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix || '{"shard":[1]}') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - continue-on-error: true
        uses: actions/download-artifact@v4
        with:
          name: ripple
          path: ${{ runner.temp }}/ripple
      - name: Run this shard
        shell: bash
        env:
          SHARD: ${{ matrix.shard }}
        run: |
          folder=$RUNNER_TEMP/ripple status=0
          chmod +x "$folder/bin/ripple" || true
          "$folder/bin/ripple" run --plan "$folder/plan/plan.json" --shard "$SHARD" || status=$?
          # 0 and 1 are the tests' verdict. Any other status means that ripple gave none.
          if [ "$status" -le 1 ]; then exit "$status"; fi
          npm test

  passed:
    needs: [plan, selected]
    if: ${{ always() && github.event_name != 'push' }}
    runs-on: ubuntu-latest
    steps:
      - name: Require the selected tests
        shell: bash
        env:
          RESULT: ${{ needs.selected.result }}
          ANY: ${{ needs.plan.outputs.any }}
        run: |
          [ "$RESULT" = success ] || [ "$RESULT $ANY" = "skipped false" ]

  # The safety net, and the source of the recording.
  everything:
    needs: plan
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - continue-on-error: true
        uses: actions/download-artifact@v4
        with:
          name: ripple
          path: ${{ runner.temp }}/ripple
      - name: Run and record every test
        shell: bash
        run: |
          ripple=$RUNNER_TEMP/ripple/bin/ripple status=0
          chmod +x "$ripple" || true
          "$ripple" record --out main.recording || status=$?
          if [ "$status" -le 1 ]; then exit "$status"; fi
          npm test
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: main.recording
          key: recording-${{ github.sha }}
