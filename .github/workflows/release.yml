name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: { go-version-file: go.mod, cache: false }
      - run: go run ./release -version "$GITHUB_REF_NAME" -only build
        shell: bash
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.system }}", path: dist }

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: { go-version-file: go.mod, cache: false }
      - uses: actions/download-artifact@v5
        with: { path: dist, merge-multiple: true }
      - run: go run ./release -version "$GITHUB_REF_NAME" -only pack
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --notes-file CHANGELOG.md
        env: { GH_TOKEN: "${{ github.token }}" }
