_id=f36f52d2-fa80-4b7a-b491-5b79109b0b71
_mark='#claude-tmux:'
_waking='Waking…'
_card='
A mock title

The zeppelin is moored.

asleep: press Enter'
_script=/home/user/.local/bin/claude-tmux
_tmux=/usr/bin/tmux
_typed=/home/user/.local/state/claude-tmux/asleep/f36f52d2-fa80-4b7a-b491-5b79109b0b71.typed
_closed=/home/user/.local/state/claude-tmux/asleep/f36f52d2-fa80-4b7a-b491-5b79109b0b71.closed
_starts=/home/user/.local/state/claude-tmux/start
set -- /usr/bin/env 'XDG_RUNTIME_DIR=/run/user/1000' 'HOME=/home/user' /usr/bin/env 'CLAUDE_TMUX_RUNTIME=/home/user/.bun/bin/bun' /bin/sh /home/user/.local/bin/claude-tmux --task wake f36f52d2-fa80-4b7a-b491-5b79109b0b71

_server=${TMUX%,*}; _server=${_server##*,}; _waker=''

keep() { [ -z "$1" ] || (umask 077; printf '%s\n' "$1" >> "$_typed"); }

# Each line of a paste comes here, and one waker serves them all.
wake() {
  [ -n "$_waker" ] && kill -0 "$_waker" 2>/dev/null && return
  [ -e "$_script" ] || set -- claude-tmux wake "$_id"
  command -v "$1" >/dev/null || { echo "The kit is gone. Run: claude --resume $_id"; return; }
  echo "$_waking"
  # A runtime that had the terminal open would reset its modes on exit, under the Claude that it has started.
  _waker=$(trap '' HUP; "$@" </dev/null >/dev/null 2>&1 & echo $!)
}

become() {
  [ -e "$1" ] || return
  trap - HUP INT QUIT
  /bin/stty "$_modes"
  exec /bin/sh "$1"
}

leave() { /bin/stty "$_modes"; exit 0; }

# A pane that closes while its server lives on was closed on purpose.
hang_up() {
  trap '' HUP
  (/bin/sleep 2; [ "$("$_tmux" display-message -p '#{pid}')" = "$_server" ] && : > "$_closed") \
    </dev/null >/dev/null 2>&1 &
  exit
}

trap hang_up HUP
# Ctrl-C goes back to the user's shell. With no shell, it would only close the pane.
if [ "$PPID" = "$_server" ]; then trap '' INT QUIT; printf '\033[H\033[2J'; else trap leave INT QUIT; fi
# Ctrl-S would stop the pane's output, and this script with it.
_modes=$(/bin/stty -g); /bin/stty -ixon
printf '%s\n' "$_card"
while :; do
  IFS= read -r _line || { [ -t 0 ] || hang_up; keep "$_line"; continue; }
  keep "${_line%"$_mark"*}"
  # The terminal has echoed the kit's line.
  case $_line in *"$_mark"*) printf '\033[A\033[2K' ;; esac
  case $_line in
    *"$_mark") ;;
    *"$_mark"end) leave ;;
    *"$_mark"again) become "$0" ;;
    *"$_mark"????????) become "$_starts/${_line##*"$_mark"}.sh" ;;
    *) wake "$@" ;;
  esac
done
