#!/usr/bin/env bash
# Fuzzes each target (by default: project and files) for five minutes. Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")"

cp ../../Cargo.lock .
[ $# -gt 0 ] || set -- project files
for target in "$@"; do
  mkdir -p "corpus/$target"
  cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 --no-cfg-fuzzing "$target" "corpus/$target" \
    seeds ../../fixtures -- -max_total_time=300 -max_len=8192 -timeout=30 -rss_limit_mb=2048 -print_final_stats=1
done
