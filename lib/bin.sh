# What each file of bin/ runs, for a package manager or Claude Code's plugin system. "$self" is that file's real path.
# A package has dist/, since Deno takes no TypeScript from node_modules. Anything else runs from the source.
root=${self%/bin/*}
name=${self##*/}
case $root in */node_modules/*) [ -f "$root/dist/$name.js" ] && exec /bin/sh "$root/dist/$name.js" "$@" ;; esac
exec /bin/sh "$root/scripts/$name.ts" "$@"
