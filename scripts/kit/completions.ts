/** Completion scripts for three shells. Each script asks the command itself for its words, so none goes out of date. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { COMMANDS } from "../../lib/basics/manifest.ts";

const NAMES = COMMANDS.join(" ");

/** Each shell's completion script. */
export const SHELLS: Record<string, string> = {
  bash: `_claude_tmux_kit() {
  local word quoted typed=\${2//\\\\/}
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v quoted %q "$word"
    [[ $word == "$typed"* ]] && COMPREPLY+=("$quoted")
  done < <("\${COMP_WORDS[0]}" --complete "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
}
complete -o default -F _claude_tmux_kit ${NAMES}`,
  zsh: `_claude_tmux_kit() {
  local -a found=(\${(f)"$($words[1] --complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _claude_tmux_kit ${NAMES}`,
  fish: `function __claude_tmux_kit
    set -l before (commandline -opc)
    set -l typed (commandline -ct)
    $before[1] --complete $before[2..-1] "$typed" 2>/dev/null | grep .; or __fish_complete_path "$typed"
end
for name in ${NAMES}
    complete -c $name -f -a '(__claude_tmux_kit)'
end`,
};

/** The completion script for the shell that the user named. */
export function completionScript(shell: string | undefined): string {
  if (!shell || !Object.hasOwn(SHELLS, shell)) throw new UsageError('"completions" takes bash, zsh or fish');
  return SHELLS[shell];
}
