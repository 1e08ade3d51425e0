/** SQLite, through what `bun:sqlite` on Bun and `node:sqlite` on Deno have in common. */
import process from "node:process";

type Value = string | number | null;

const DAMAGE_MESSAGES =
  /malformed|not a database|corrupt|no such (table|column)|vtable constructor|invalid fts5|unsupported file/i;

interface Statement<Row> {
  run(...values: Value[]): { lastInsertRowid: number | bigint };
  all(...values: Value[]): Row[];
}

/** An open database. `Row` is the type of the rows that a statement selects. */
export interface Database {
  exec(sql: string): void;
  prepare<Row = unknown>(sql: string): Statement<Row>;
  close(): void;
}

/** SQLite reads the database, but it holds values that we never write. */
export class DamagedDatabase extends Error {}

/** Opens a database, and creates it if it is not there. */
export function openDatabase(path: string): Database {
  const [moduleName, className] = "Bun" in globalThis ? ["bun:sqlite", "Database"] : ["node:sqlite", "DatabaseSync"];
  const classes = process.getBuiltinModule(moduleName) as Record<string, new (path: string) => Database>;
  return new classes[className](path);
}

/** Whether an error means that the database is damaged. */
export function isDamage(error: unknown): boolean {
  return error instanceof DamagedDatabase || DAMAGE_MESSAGES.test(String(error));
}
