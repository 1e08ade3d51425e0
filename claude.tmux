#!/bin/sh
# The tmux plugin. tmux runs this file to load the plugin, and the plugin's keys and hooks run it with a command.
root=$(dirname "$(readlink -f "$0")")
script=$root/scripts/tmux-plugin/main.ts
. "$root/lib/run.sh"
