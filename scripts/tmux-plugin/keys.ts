/** Binds the plugin's keys, gives back those that it no longer needs, and says when a command has lost its key. */
import { listClients, showMessage } from "../../lib/adapters/tmux/clients.ts";
import { readBindings, readDisplaced, storeDisplacedCommand } from "../../lib/adapters/tmux/keys.ts";
import { readOptions, tmux } from "../../lib/adapters/tmux/tmux.ts";
import {
  findKeyProblems,
  isSameKey,
  isUsersBinding,
  type OptionValues,
  PLUGIN_KEYS,
  type PluginKey,
  wantedKeys,
} from "../../lib/rules/plugin-keys.ts";
import { logPlugin } from "./log.ts";

/** Holds the latest notice, so that a second load does not show it again. */
const NOTICE = "@claude-key-notice";
/** Unlike `client-attached`, this hook also fires for the client that makes the first session. */
const NOTICE_HOOK = "client-session-changed[2587]";
const NOTICE_MS = 8000;

/** Binds the keys that the options ask for. */
export function bindKeys(options: OptionValues): void {
  const bindings = readBindings();
  const ours = bindings.filter((binding) => binding.ours);
  const earlier = readDisplaced().filter(({ key }) => ours.some((binding) => binding.key === key));
  const wanted = PLUGIN_KEYS.flatMap((pluginKey) => wantedKeys(pluginKey, options));
  const isWanted = ({ key }: { key: string }): boolean => wanted.some((other) => isSameKey(key, other));
  const taken = bindings.filter((binding) => !binding.ours && isWanted(binding));
  tmux(undefined, [
    storeDisplacedCommand([...earlier.filter(isWanted), ...taken]),
    ...ours.map(({ key }) => ["unbind-key", key]),
    ...earlier.filter((binding) => !isWanted(binding)).map(({ line }) => ["if-shell", "-F", "1", line]),
    ...bindCommands(options),
  ]);
  for (const { key, action } of taken.filter(isUsersBinding)) logPlugin("warn", `prefix + ${key} ran: ${action}`);
  tellOfProblems(options);
}

function bindCommands(options: OptionValues): string[][] {
  const isChosen = ({ option }: PluginKey): boolean => options[option].trim() !== "";
  // The default keys are bound first, so that the user can choose one of them for another command.
  const inOrder = [...PLUGIN_KEYS.filter((key) => !isChosen(key)), ...PLUGIN_KEYS.filter(isChosen)];
  return inOrder.flatMap((pluginKey) => {
    const action = ["run-shell", "-b", `#{@claude-plugin} ${pluginKey.command} #{q:client_name}`];
    return wantedKeys(pluginKey, options).map((key) => ["bind-key", key, ...action]);
  });
}

/** tmux has no client while it reads tmux.conf, so the notice then waits for the first. */
function tellOfProblems(options: OptionValues): void {
  const problems = findKeyProblems(options, readBindings());
  const notice = problems.map(({ message, cure }) => `${message}: ${cure}`).join("; ");
  if (notice === readOptions(NOTICE)[0]) return;
  tmux(undefined, [["set-option", "-g", NOTICE, notice], ["set-hook", "-gu", NOTICE_HOOK]]);
  if (!notice) return;
  logPlugin("warn", notice);
  const show = `display-message -d ${NOTICE_MS} "Claude: #{${NOTICE}}"`;
  if (listClients().length) showMessage(`Claude: ${notice}`);
  else tmux(undefined, [["set-hook", "-g", NOTICE_HOOK, `${show} ; set-hook -gu ${NOTICE_HOOK}`]]);
}
