/** Tells a Claude that has ended for good from one that has only been put to sleep. */
import { readRecord } from "../../adapters/store/conversations.ts";
import { type Claude, isAsleep, isSameProcess } from "../../rules/model.ts";
import { endingAsAsked } from "../../rules/record-changes.ts";

/** Whether the Claude's conversation is falling asleep, is asleep, or has been woken since. */
export function hasGoneToSleep({ id, process }: Claude): boolean {
  const record = id ? readRecord(id) : undefined;
  if (!record) return false;
  const isWoken = !record.ended && !!record.firstProcess && !isSameProcess(record.process, process);
  return isWoken || isAsleep(record) || isAsleep({ ended: endingAsAsked(record, Date.now()) });
}
