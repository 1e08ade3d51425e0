/** Which conversation a pending message is for, after any `/clear`, and which Claude has that conversation. */
import { readRecord } from "../../adapters/store/conversations.ts";
import { type Envelope, listEnvelopes } from "../../adapters/store/envelopes.ts";
import { type Claude, isConversationId } from "../../rules/model.ts";

/** A conversation's id, and then those of the conversations that replaced it in turn. */
export function successorsOf(first: string, { onlyCleared = false } = {}): string[] {
  const ids = [first];
  for (const id of ids) {
    const { by: next, cleared } = readRecord(id)?.ended ?? {};
    if (onlyCleared && !cleared) break;
    if (isConversationId(next) && !ids.includes(next)) ids.push(next);
  }
  return ids;
}

/** Where mail for a conversation goes now. It follows `/clear`, but not a `/resume` of other work in the same pane. */
export function addresseeOf(id: string): string {
  return successorsOf(id, { onlyCleared: true }).at(-1) ?? id;
}

/** The envelopes, by the id that their conversation has now. */
export function envelopesByConversation(): Map<string, Envelope[]> {
  const envelopes = listEnvelopes();
  const addressed = new Set(envelopes.map(({ conversation }) => conversation));
  const currentIds = new Map([...addressed].map((id) => [id, addresseeOf(id)]));
  return Map.groupBy(envelopes, ({ conversation }) => currentIds.get(conversation) ?? conversation);
}

/** The envelopes for one Claude, oldest first. */
export function envelopesFor(
  { id, formerId }: Pick<Claude, "id" | "formerId">,
  all: Map<string, Envelope[]> = envelopesByConversation(),
): Envelope[] {
  return [...new Set([id, formerId])].flatMap((one) => all.get(one ?? "") ?? []).sort((a, b) =>
    a.position - b.position
  );
}
