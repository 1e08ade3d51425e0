/** SQLite: `bun:sqlite` on Bun and `node:sqlite` on Deno, which have this much in common. */
import process from "node:process";

type Value = string | number | null;

export interface Statement {
  run(...values: Value[]): { lastInsertRowid: number | bigint };
  all(...values: Value[]): unknown[];
}

export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

export function openDatabase(path: string): Database {
  const [module, name] = "Bun" in globalThis ? ["bun:sqlite", "Database"] : ["node:sqlite", "DatabaseSync"];
  return new (process.getBuiltinModule(module) as Record<string, new (path: string) => Database>)[name](path);
}

/** Whether an error means that the file is damaged. */
export function isDamage(error: unknown): boolean {
  return /malformed|not a database|corrupt|no such (table|column)|vtable constructor|invalid fts5|unsupported file/i
    .test(String(error));
}
