/** Finds the values of a conversation's recorded variables. */
import { hashVariable } from "../../adapters/claude/variables.ts";
import { readServerVariables } from "../../adapters/tmux/kept-variables.ts";
import type { Conversation, Variables } from "../../rules/model.ts";
import { type Recovered, recoverVariables, type Values } from "../../rules/variables.ts";

/** Looks in `sources`, and asks the conversation's tmux server only for what those lack. */
export function findVariables({ place }: Conversation, variables: Variables, sources: Values[]): Recovered {
  const found = recoverVariables(variables, sources, hashVariable);
  if (!found.lackingSecrets.length && !found.lackingOthers.length) return found;
  return recoverVariables(variables, [...sources, ...readServerVariables(place?.socket, variables.salt)], hashVariable);
}
