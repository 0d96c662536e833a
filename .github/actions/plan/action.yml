name: ripple plan
description: Plans which tests a change needs. If anything goes wrong, the answer is to run every test.

inputs:
  base:
    description: The revision to compare with. By default, the target of the pull request or merge queue.
  shards:
    description: Split the selection into at most this many shards.
  shard-seconds:
    description: Or split it into shards of at most this duration.
  timings:
    description: JUnit reports of a full run, a path or glob a line. Those that do not exist yet are skipped.
  recordings:
    description: Files of `ripple record`, a path or glob a line. If any exists, the plan is by execution.
  budget:
    description: Seconds after which planning gives up.
    default: "120"
  args:
    description: More options for `ripple plan`, split at white space, such as `--strict`.
  binary:
    description: A ripple binary to use instead of building this version.

outputs:
  planned:
    description: "`false` if planning failed: there is no plan.json then, and every test must run."
    value: ${{ steps.plan.outputs.planned }}
  select:
    description: "`false` if every test must run."
    value: ${{ steps.plan.outputs.select }}
  any:
    description: "`false` if there is nothing at all to run. Gate the matrix job on it."
    value: ${{ steps.plan.outputs.any }}
  unit-count:
    description: How many unit test files run. Empty if planning failed.
    value: ${{ steps.plan.outputs.unit-count }}
  integration-count:
    description: How many integration test files run. Empty if planning failed.
    value: ${{ steps.plan.outputs.integration-count }}
  matrix:
    description: 'For `strategy.matrix`, such as {"shard":[1,2]}.'
    value: ${{ steps.plan.outputs.matrix }}
  folder:
    description: Holds bin/ripple and plan/plan.json, for later steps and jobs.
    value: ${{ runner.temp }}/ripple

runs:
  using: composite
  steps:
    - id: source
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/binary.sh" digest

    - id: restore
      if: inputs.binary == '' && steps.source.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ripple/bin
        key: ripple-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - id: install
      if: steps.restore.outputs.cache-hit != 'true'
      continue-on-error: true
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/binary.sh" install

    # Saved now, so that a job whose tests fail does not build it again.
    - if: steps.install.outcome == 'success' && steps.restore.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ripple/bin
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - continue-on-error: true
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/ripple-cache
        key: ripple-facts-${{ runner.os }}-${{ github.sha }}
        restore-keys: ripple-facts-${{ runner.os }}-

    - id: plan
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_SHARD_SECONDS: ${{ inputs.shard-seconds }}
        INPUT_TIMINGS: ${{ inputs.timings }}
        INPUT_RECORDINGS: ${{ inputs.recordings }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/plan.sh"
