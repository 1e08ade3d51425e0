# Runs .ci/run on GitHub's machines. That script installs what the tests need.
name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ubuntu:
    name: Everything, on the ${{ matrix.claude }} Claude Code
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # The weekly run and a run by hand also try the newest Claude Code, which therefore never fails a pull request.
        claude: ${{ fromJSON((github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && '["pinned", "newest"]' || '["pinned"]') }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the first release from git history.
          fetch-depth: 0
          persist-credentials: false
      - name: Check that the upgrade test will not be skipped
        run: git cat-file -e '57b05f2^{commit}'
      - name: Allow user namespaces, for the tests of containers and full disks
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install micromamba, with which .ci/run installs Starship and other versions of tmux
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Fetch the newest Claude Code
        if: matrix.claude == 'newest'
        run: |
          version=$(npm view @anthropic-ai/claude-code version)
          package=@anthropic-ai/claude-code-linux-x64
          npm install --prefix "$RUNNER_TEMP/claude" --no-audit --no-fund --ignore-scripts "$package@$version"
          echo "TEST_CLAUDE=$RUNNER_TEMP/claude/node_modules/$package/claude" >> "$GITHUB_ENV"
      - run: .ci/run
      - name: Run every file on Deno too, in the weekly run
        if: github.event_name == 'schedule' && matrix.claude == 'pinned'
        run: .ci/run deno

  macos:
    name: The unit tier and the core, on macOS
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run unit/ e2e/launch e2e/notify e2e/restore e2e/service
