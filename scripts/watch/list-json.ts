/** A row as JSON: what `list --json` prints, what other hosts answer, and what a scan of the containers stores. */
import { isConversationId } from "../../lib/rules/model.ts";
import { OUTCOMES } from "../../lib/rules/outcome.ts";
import { isBoolean, isNumber, isObject, isText, objectWith, oneOf, type Shape } from "../../lib/rules/shapes.ts";
import { type ContainerPlace, makeRow, type OverviewRow } from "./row.ts";
import { STATE_WORDS, type StateWord, statusOfWord } from "./state-words.ts";

/** An item of `claude-tmux list --json`. */
export interface ListRow extends Omit<OverviewRow, "status"> {
  state: StateWord;
}

const isContainerPlace = objectWith<ContainerPlace>({ id: isText, name: isText, dir: isText, configDir: isText });

/** The row in its released form. */
export function toListRow({ id, project, address, status, ...rest }: OverviewRow): ListRow {
  return { id, project, address, state: STATE_WORDS[status], ...rest };
}

/** Reads an item that any release wrote. The item needs a known state; any other field of a wrong type is ignored. */
export function fromListRow(item: unknown): OverviewRow | undefined {
  if (!isObject(item)) return undefined;
  const status = statusOfWord(item.state);
  if (!status) return undefined;
  const field = <T>(name: keyof ListRow, isValid: Shape<T>): T | undefined => {
    const value = item[name];
    return isValid(value) ? value : undefined;
  };
  return makeRow({
    id: field("id", isConversationId),
    project: field("project", isText) ?? "",
    address: field("address", isText),
    status,
    title: field("title", isText),
    waitingFor: field("waitingFor", isText),
    why: field("why", isText),
    error: field("error", isText),
    outcome: field("outcome", oneOf(...OUTCOMES)),
    outcomeAt: field("outcomeAt", isNumber),
    resetsAt: field("resetsAt", isNumber),
    unseen: field("unseen", isBoolean),
    pending: field("pending", isNumber),
    since: field("since", isNumber),
    dir: field("dir", isText),
    branch: field("branch", isText),
    pane: field("pane", isText),
    pid: field("pid", isNumber),
    account: field("account", isText),
    accountName: field("accountName", isText),
    job: field("job", isText),
    restorable: field("restorable", isBoolean),
    container: field("container", isContainerPlace),
    version: field("version", isText),
    outdated: field("outdated", isBoolean),
  });
}
