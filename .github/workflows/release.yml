# Builds the binaries and npm tarballs of a tag into a draft release. It publishes nothing to a registry.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # Static, so that one binary serves every distribution.
          - { platform: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: darwin-x64, os: macos-latest, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, os: macos-latest, target: aarch64-apple-darwin }
          - { platform: win32-x64, os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      BUILT: target/${{ matrix.target }}/dist/ripple${{ matrix.suffix }}
      BINARY: ripple-${{ matrix.platform }}${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --profile dist --target "$TARGET"
      - name: Check that it runs, and has the tag's version
        run: |
          [ "$("$BUILT" --version)" = "ripple ${GITHUB_REF_NAME#v}" ]
          "$BUILT" stats --no-cache
          cp "$BUILT" "$BINARY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.BINARY }}

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: node packaging/npm/pack.mjs --scope "@${GITHUB_REPOSITORY_OWNER,,}" --out dist dist/ripple-*
      - working-directory: dist
        run: sha256sum -- * >../SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/* SHA256SUMS
