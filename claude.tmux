#!/bin/sh
# The tmux plugin: tmux runs this file to load it, and the plugin's keys and hooks run it with a command.
script=$(dirname "$(readlink -f "$0")")/lib/plugin/main.ts
. "${script%/*}/../run.sh"
