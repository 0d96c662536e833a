#!/usr/bin/env bash
# Plans, and sets the action's outputs. There is no `-e`: any failure must end in "run every test".
set -uo pipefail
folder=$RUNNER_TEMP/ripple
outputs=$RUNNER_TEMP/ripple-outputs

args=(--out-dir "$folder/plan" --cache-dir "$RUNNER_TEMP/ripple-cache")
[ -z "${INPUT_BASE:-}" ] || args+=("--base=$INPUT_BASE")
[ -z "${INPUT_SHARDS:-}" ] || args+=("--shards=$INPUT_SHARDS")
[ -z "${INPUT_SHARD_SECONDS:-}" ] || args+=("--shard-seconds=$INPUT_SHARD_SECONDS")
[ -z "${INPUT_BUDGET:-}" ] || args+=("--budget=$INPUT_BUDGET")

# add_files FLAG PATTERNS
add_files() {
  while IFS= read -r pattern; do
    [ -n "$pattern" ] || continue
    while IFS= read -r file; do args+=("$1=$file"); done < <(compgen -G "$pattern")
  done <<<"$2"
}
add_files --timings "${INPUT_TIMINGS:-}"
count=${#args[@]}
add_files --recording "${INPUT_RECORDINGS:-}"
[[ ${#args[@]} = "$count" || ${INPUT_ARGS:-} = *--by* ]] || args+=(--by=execution)
read -r -d '' -a more <<<"${INPUT_ARGS:-}"
args+=(${more[@]+"${more[@]}"})

# Names from the repository appear in the log, where the runner would take some for commands.
resume=ripple-$RANDOM$RANDOM$RANDOM$RANDOM
echo "::stop-commands::$resume"
rm -f "$outputs"
{ GITHUB_OUTPUT=$outputs "$folder/bin/ripple" plan "${args[@]}" >/dev/null; } 2>&1
status=$?
echo "::$resume::"

if [ "$status" = 0 ] && [ -s "$outputs" ] && [ -s "$folder/plan/plan.json" ]; then
  { cat "$outputs" && echo planned=true; } >>"$GITHUB_OUTPUT"
else
  rm -rf "$folder/plan"
  echo "::warning title=ripple::Planning failed, so every test runs. The log of this step says why."
  echo "### ripple: planning failed, so every test runs" >>"$GITHUB_STEP_SUMMARY"
  printf '%s\n' select=false any=true 'matrix={"shard":[1]}' planned=false >>"$GITHUB_OUTPUT"
fi
