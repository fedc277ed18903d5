name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu with WebKitGTK 4.1, since a program needs a glibc at least as new as its builder's.
          - os: ubuntu-24.04
            container: ubuntu:22.04
            target: x86_64-unknown-linux-gnu
            bundles: deb rpm appimage
          - { os: macos-15, target: aarch64-apple-darwin, bundles: dmg }
          - { os: macos-15, target: x86_64-apple-darwin, bundles: dmg }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, bundles: nsis }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      # A container has no FUSE with which to mount the AppImage's tools.
      APPIMAGE_EXTRACT_AND_RUN: 1
    steps:
      - name: Install rustup and what the AppImage's tools need
        if: runner.os == 'Linux'
        run: |
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y curl file git librsvg2-dev patchelf xdg-utils
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v6
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - run: scripts/package ${{ matrix.bundles }}
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          if-no-files-found: error
          path: |
            target/*/release/bundle/*/*.deb
            target/*/release/bundle/*/*.rpm
            target/*/release/bundle/*/*.AppImage
            target/*/release/bundle/dmg/*.dmg
            target/*/release/bundle/*/*-setup.exe

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - name: Take the notes from the changelog
        run: awk -v version="${GITHUB_REF_NAME#v}" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md >notes.md
      - uses: actions/download-artifact@v7
        with:
          path: installers
      - run: find installers -type f -print0 | xargs -0 gh release create "$GITHUB_REF_NAME" --draft --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
