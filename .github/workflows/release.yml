name: Release

on:
  push:
    tags: ["v*"]

jobs:
  linux:
    # The oldest system that is offered, because the program needs the C library that it was built with.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && cargo install --locked cargo-deb
      - run: packaging/make_linux
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/packages/*

  bundles:
    strategy:
      matrix:
        include:
          - { system: macos-latest, format: dmg, ending: dmg }
          - { system: windows-latest, format: nsis, ending: exe }
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && cargo install --locked cargo-packager
      - run: cargo build --locked --release
      - run: python packaging/make_notices.py > target/THIRD-PARTY.md
      - run: cargo packager --config packaging/packager.toml --formats ${{ matrix.format }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.format }}
          path: target/packages/*.${{ matrix.ending }}

  draft:
    needs: [linux, bundles]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
