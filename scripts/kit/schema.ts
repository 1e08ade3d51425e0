/** The config's JSON Schema. This file loads valibot, so a script imports it only when the schema is asked for. */
import { toJsonSchema } from "@valibot/to-json-schema";
import { CONFIG_SCHEMA } from "../../lib/basics/config-schema.ts";

/** What `claude-kit config --schema` prints, and `deno task generate` writes to `config.schema.json`. */
export function configSchema(): object {
  // In "output" mode, a word that may be in any letter case becomes an enum that an editor can offer.
  const { $schema, ...rest } = toJsonSchema(CONFIG_SCHEMA, { typeMode: "output", ignoreActions: ["check"] });
  return { $schema, title: "claude-tmux-kit's config.jsonc", ...rest };
}
