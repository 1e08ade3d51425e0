# Runs the script "$script" on Bun, else Deno. Source scripts read this file; the build puts it on their second line.
# Timers have a bare PATH, so the usual homes of both runtimes are tried too. The installer fills in "installed_with".
# The last is the Bun that tools/run.sh fetches for a machine with neither.
# Bun would run the bunfig.toml and load the .env of the current directory, and it swallows one leading "--".
# Deno takes no TypeScript from a package in node_modules, unless it is told to fetch the dependencies itself.
# A runtime that is too old is passed over: Bun before 1.3.3 ignores --no-env-file, and Deno before 2.8 cannot import
# text. The runtime that installed this copy is not asked again, which would cost every hook a process.
# tmux asks for the count every few seconds. The last count has left a script that repeats it if nothing has changed.
case "${script##*/}:$#:$1" in claude-tmux*:1:count) /bin/sh "${XDG_STATE_HOME:-$HOME/.local/state}/claude-tmux/count.sh" 2>/dev/null && exit ;; esac
installed_with=''
# On Bun the installer also fills in "compiled": the same code with its bytecode, unless the copy has changed since.
compiled=''
too_old=''
for runtime in "$CLAUDE_TMUX_RUNTIME" bun deno "$installed_with" "$HOME/.bun/bin/bun" "$HOME/.deno/bin/deno" /opt/homebrew/bin/bun /opt/homebrew/bin/deno /usr/local/bin/bun /usr/local/bin/deno "${XDG_DATA_HOME:-$HOME/.local/share}/claude-tmux/bun"
do command -v "$runtime" >/dev/null 2>&1 || continue
found=$(command -v "$runtime")
[ "$found" -ef "$installed_with" ] || case $("$runtime" --version 2>/dev/null </dev/null) in 0.*|1.[0-2].*|1.3.[0-2]|1.3.[0-2]-*|'deno '[01].*|'deno 2.'[0-7].*) too_old=$found; continue ;; esac
case "${runtime##*/} $script" in bun*/node_modules/claude-tmux-kit/*) ;; bun*) kit=${script%/*}/..; [ -e "$kit/lib" ] || kit=$kit/..; . "$kit/lib/packages.sh" ;; esac
case "${runtime##*/}" in bun*) [ -f "$compiled" ] && [ ! "$script" -nt "$compiled" ] && exec "$runtime" --no-env-file --config=/dev/null "$compiled" -- "$script" "$@" ;; esac
case "${runtime##*/}" in bun*) exec "$runtime" --no-env-file --config=/dev/null "$script" -- "$@" ;; esac
case $script in */node_modules/claude-tmux-kit/*.ts) exec "$runtime" run -A -q --node-modules-dir=none --frozen --config "${script%/claude-tmux-kit/*}/claude-tmux-kit/deno.json" "$script" "$@" ;; esac
exec "$runtime" run -A -q $deno_flags "$script" "$@"
done
echo "${0##*/}: needs Bun 1.3.3 (https://bun.sh) or Deno 2.8 (https://deno.com), or later, and found neither${too_old:+ ($too_old is too old)}" >&2
exit 127
