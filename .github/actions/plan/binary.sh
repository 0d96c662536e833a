#!/usr/bin/env bash
# binary.sh digest    names the sources that this action came with, for the cache's key
# binary.sh install   builds them, or copies INPUT_BINARY, into $RUNNER_TEMP/ripple/bin
set -euo pipefail
source=$(dirname "$0")/../../..

case $1 in
digest)
  cd "$source"
  digest=$(find Cargo.toml Cargo.lock rust-toolchain.toml build.rs src -type f -exec git hash-object {} + |
    LC_ALL=C sort | git hash-object --stdin)
  echo "digest=$digest" >>"$GITHUB_OUTPUT"
  ;;
install)
  if [ -n "${INPUT_BINARY:-}" ]; then
    mkdir -p "$RUNNER_TEMP/ripple/bin"
    install -m 755 -- "$INPUT_BINARY" "$RUNNER_TEMP/ripple/bin/ripple"
  else
    # From its own folder, rustup takes the toolchain that ripple names, not that of the repository under test.
    cd "$source"
    cargo install --locked --no-track --force --path . --root "$RUNNER_TEMP/ripple"
  fi
  ;;
*) exit 2 ;;
esac
