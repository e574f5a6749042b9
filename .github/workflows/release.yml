# A tag such as v1.2.3 drafts a release with an archive, a wheel and an npm package for each platform, and their checksums.
# It uploads nothing to a package registry.
name: release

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
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, wheel: manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, wheel: manylinux_2_28_aarch64 }
          - { os: macos-15-intel, target: x86_64-apple-darwin, wheel: macosx_10_12_x86_64 }
          - { os: macos-15, target: aarch64-apple-darwin, wheel: macosx_11_0_arm64 }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, wheel: win_amd64 }
    runs-on: ${{ matrix.os }}
    env:
      ARCHIVE: xp-hooks-${{ github.ref_name }}-${{ matrix.target }}
      TARGET: ${{ matrix.target }}
      WHEEL_PLATFORM: ${{ matrix.wheel }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - name: Build the wheel
        run: |
          pip install maturin==1.17.3
          linux=()
          if [ "$RUNNER_OS" = Linux ]; then
            # Zig links against an old glibc, whatever the runner has.
            pip install ziglang==0.17.0
            linux=(--zig --compatibility manylinux_2_28)
          fi
          maturin build --release --target "$TARGET" --out dist "${linux[@]}"
      # install/prebuilt.sh asks for the wheel by this name.
      - run: pip install --no-index "dist/xp_hooks-${GITHUB_REF_NAME#v}-py3-none-$WHEEL_PLATFORM.whl"
      - name: Try the program
        run: |
          git init -q "$RUNNER_TEMP/trial" && cd "$RUNNER_TEMP/trial"
          git config user.name Trial && git config user.email trial@example.com
          xp-hooks install
          xp-hooks verify
          git add -A && git commit -m "Add the policy"
          touch app.py && git add app.py
          if git commit -m "Add code with no review"; then exit 1; fi
      - name: Pack the archive
        run: |
          mkdir -p "$ARCHIVE/completions"
          program=target/$TARGET/release/xp-hooks
          [ "$RUNNER_OS" != Windows ] || program=$program.exe
          cp -R "$program" README.md CHANGELOG.md LICENSE docs install "$ARCHIVE"
          xp-hooks man > "$ARCHIVE/xp-hooks.1"
          for shell in bash zsh fish powershell; do
            xp-hooks completions "$shell" > "$ARCHIVE/completions/xp-hooks.$shell"
          done
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$ARCHIVE.zip" "$ARCHIVE"
          else
            tar czf "dist/$ARCHIVE.tar.gz" "$ARCHIVE"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: packages/npm/pack.py --out dist dist/*.whl
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum xp* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes xp* SHA256SUMS
