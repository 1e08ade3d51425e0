#!/bin/sh
# Runs a tool of this checkout on a machine that has only one of npm, Deno and Bun, of any version:
#   sh tools/run.sh start | demo | test [argument…]
# A runtime that is missing or too old is fetched from its makers' npm package, with whichever of the three is there.
set -u
root=$(cd "$(dirname "$0")/.." && pwd)
# The installed commands go on using this Bun, so it lives outside the checkout. lib/run.sh looks here too.
own_bun=${XDG_DATA_HOME:-$HOME/.local/share}/claude-tmux/bun
# Only the tests need Deno in particular.
own_deno=$root/tests/.programs/own-deno/deno
# The runtime that ran the task need not be on the PATH. deno.json sets TASK_DENO.
deno=${TASK_DENO:-deno}
case ${npm_execpath-} in */bun|*/bun.exe) bun=$npm_execpath ;; *) bun=bun ;; esac

fail() {
  echo "$task: $1" >&2
  exit 1
}

# Sets "runtime" to the first of the named programs that runs and is new enough. The versions are those of lib/run.sh.
find_runtime() {
  for name in "$@"; do
    runtime=$(command -v "$name") || continue
    version=$("$runtime" --version 2>/dev/null </dev/null) || continue
    case $version in 0.*|1.[0-2].*|1.3.[0-2]|1.3.[0-2]-*|'deno '[01].*|'deno 2.'[0-7].*) continue ;; esac
    return 0
  done
  return 1
}

# Sets "package" to the npm package that has that runtime for this machine, and "member" to the program's path in it.
choose_package() {
  libc=glibc
  if ldd --version 2>&1 | grep -q musl; then libc=musl; fi
  case "$1 $(uname -s) $(uname -m) $libc" in
    'bun Linux x86_64 glibc') package=@oven/bun-linux-x64 ;;
    'bun Linux x86_64 musl') package=@oven/bun-linux-x64-musl ;;
    'bun Linux aarch64 glibc') package=@oven/bun-linux-aarch64 ;;
    'bun Linux aarch64 musl') package=@oven/bun-linux-aarch64-musl ;;
    'bun Darwin x86_64 '*) package=@oven/bun-darwin-x64 ;;
    'bun Darwin arm64 '*) package=@oven/bun-darwin-aarch64 ;;
    'deno Linux x86_64 glibc') package=@deno/linux-x64-glibc ;;
    'deno Linux aarch64 glibc') package=@deno/linux-arm64-glibc ;;
    'deno Darwin x86_64 '*) package=@deno/darwin-x64 ;;
    'deno Darwin arm64 '*) package=@deno/darwin-arm64 ;;
    *) fail "Cannot fetch $1 for $(uname -sm) with $libc (install it yourself, and run this again)" ;;
  esac
  case $1 in
    bun) package=$package@1.5.0 member=bin/bun ;;
    deno) package=$package@2.9.6 member=deno ;;
  esac
}

# Installs the packages of the package.json in the current directory. None of their scripts runs.
install_packages() {
  if command -v npm >/dev/null; then
    npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error
  elif command -v "$bun" >/dev/null; then
    "$bun" install --ignore-scripts
  elif command -v "$deno" >/dev/null; then
    "$deno" install --quiet --node-modules-dir=auto
  else
    echo "There is no npm, Deno or Bun to fetch it with" >&2
    return 1
  fi
}

# Fetches "bun" or "deno" to the given path, and sets "runtime". An interrupted fetch leaves nothing at that path.
fetch_runtime() {
  choose_package "$1"
  echo "Fetching $package from npm, to $2…" >&2
  mkdir -p "${2%/*}" && work=$(mktemp -d "${2%/*}/fetch.XXXXXX") || fail "Cannot write to ${2%/*}"
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' INT TERM HUP
  echo "{ \"dependencies\": { \"program\": \"npm:$package\" } }" >"$work/package.json"
  # Without a deno.json of its own, Deno would take the checkout's and add the package to its lock file.
  echo '{ "lock": false }' >"$work/deno.json"
  (cd "$work" && install_packages) </dev/null >/dev/null || fail "Cannot fetch $package (see above)"
  cp "$work/node_modules/program/$member" "$work/$1" && chmod +x "$work/$1" && find_runtime "$work/$1" ||
    fail "The $1 in $package does not run on this machine (install it yourself, and run this again)"
  mv -f "$work/$1" "$2" || fail "Cannot write $2"
  rm -rf "$work"
  runtime=$2
}

task=${1-}
case $task in
  start) script=$root/tools/start.ts ;;
  demo) script=$root/tests/demo.ts ;;
  test) script=$root/tests/run.ts ;;
  *) echo "Usage: sh tools/run.sh start | demo | test [argument…]" >&2; exit 2 ;;
esac
shift

if [ "$task" = test ]; then
  find_runtime "$deno" "$HOME/.deno/bin/deno" "$own_deno" || fetch_runtime deno "$own_deno"
  # The tests have neither the user's settings nor a network, so they could not fetch the packages themselves.
  (cd "$root" && "$runtime" install --frozen --quiet) </dev/null || fail "Cannot fetch the npm packages (see above)"
else
  # "deno task" keeps to Deno, also where Bun is installed.
  find_runtime "${TASK_DENO-}" "${CLAUDE_TMUX_RUNTIME-}" "$bun" deno "$HOME/.bun/bin/bun" "$HOME/.deno/bin/deno" "$own_bun" ||
    fetch_runtime bun "$own_bun"
fi
unset TASK_DENO

case ${runtime##*/} in
  bun*) kit=$root; . "$root/lib/packages.sh"; exec "$runtime" --no-env-file --config=/dev/null "$script" -- "$@" ;;
  *) exec "$runtime" run -A -q "$script" "$@" ;;
esac
