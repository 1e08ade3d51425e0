/** The config's JSON Schema, which `deno task generate` writes from `lib/basics/config-schema.ts`. */
import schema from "../../config.schema.json" with { type: "json" };

/** What `claude-kit config --schema` prints. */
export function configSchema(): object {
  return schema;
}
