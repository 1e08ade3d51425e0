/**
 * Checks a settings file against its schema. Valibot checks each value, but the objects are walked here: it knows
 * no line numbers, cannot see a key that is given twice, and drops a project that is named "prototype".
 * The built `session-track` holds this file as a bundle of its own, so nothing that it imports may keep state.
 */
import * as v from "valibot";
import { isObject, isText } from "../rules/shapes.ts";
import { didYouMean } from "../rules/text.ts";
import { CONFIG_SCHEMA, REPO_SCHEMA } from "./config-schema.ts";
import { type JsoncMember, normaliseKey, parseJsonc } from "./jsonc.ts";

/** What a file says, under the schema's spelling of each key. No default is filled in. */
export interface CheckedFile<Values> {
  values: Values;
  /** The line of each setting, by a path such as "alerts.tmux". */
  lines: Map<string, number>;
}

/** Each setting is optional, and so is each setting of a section. */
type Given<Settings> = {
  [Key in keyof Settings]?: Key extends "projects" ? Settings[Key] : PartialSection<Settings[Key]>;
};
type PartialSection<Value> = Value extends unknown[] ? Value : Partial<Value>;

type Section = v.StrictObjectSchema<Record<string, v.OptionalSchema<v.GenericSchema, unknown>>, string | undefined>;
type ByName = v.RecordSchema<v.StringSchema<undefined>, v.GenericSchema, string>;

/** A file to check. */
export interface SettingsFile {
  /** The file's name for the user. */
  file: string;
  text: string;
  warn(message: string): void;
}

/** The file that is being checked, and the object in it. */
interface Position extends SettingsFile {
  lines: Map<string, number>;
  path: string[];
}

/** Checks the user's `config.jsonc`. An error names the line. */
export function checkConfigFile(
  source: SettingsFile,
): Promise<CheckedFile<Given<v.InferOutput<typeof CONFIG_SCHEMA>>>> {
  return checkFile(source, CONFIG_SCHEMA);
}

/** Checks a repository's `.claude/worktree.jsonc`. An error names the line. */
export function checkRepoFile(source: SettingsFile): Promise<CheckedFile<v.InferOutput<typeof REPO_SCHEMA>>> {
  return checkFile(source, REPO_SCHEMA);
}

async function checkFile(source: SettingsFile, schema: Section): Promise<CheckedFile<Record<string, unknown>>> {
  const { file, value, members } = await parseJsonc(source.file, source.text);
  if (!isObject(value)) throw new Error(`Cannot read ${file}: it must hold one { … } object`);
  const lines = new Map<string, number>();
  const values = checkSection(members(), schema, { ...source, lines, path: [] });
  return { values, lines };
}

function checkSection(members: JsoncMember[], { entries }: Section, position: Position): Record<string, unknown> {
  const names = Object.keys(entries);
  const values: Record<string, unknown> = {};
  for (const member of members) {
    const isSameKey = (key: string): boolean => normaliseKey(key) === normaliseKey(member.key);
    const name = names.find(isSameKey);
    if (!name) {
      // Scripts of different ages share this file, so a key that this script does not know is no error.
      const hint = didYouMean(member.key, names);
      position.warn(`${position.file}, line ${member.line()}: ignoring the unknown key "${member.key}"${hint}`);
      continue;
    }
    refuseRepeats(name, members.filter(({ key }) => isSameKey(key)), position);
    values[name] = checkValue(member, entries[name].wrapped, enter(position, name, member));
  }
  return values;
}

function checkValue(member: JsoncMember, schema: v.GenericSchema, position: Position): unknown {
  const mustBe = (expected?: string): Error => lineError(position, member, `"${member.key}" must be ${expected}`);
  if (isSection(schema)) {
    if (!isObject(member.value)) throw mustBe(schema.message);
    return checkSection(member.members(), schema, position);
  }
  if (isByName(schema)) {
    const isEntry = isSection(schema.value) ? isObject : isText;
    if (!isObject(member.value) || !Object.values(member.value).every(isEntry)) throw mustBe(schema.message);
    return checkByName(member.members(), schema, position);
  }
  const result = v.safeParse(schema, member.value);
  if (!result.success) throw mustBe(result.issues[0].message);
  if (isObject(member.value)) refuseRepeatedNames(member.members(), position);
  return result.output;
}

/** Checks an object whose keys are the user's own names. Their letter case matters, as a directory's does. */
function checkByName(members: JsoncMember[], schema: ByName, position: Position): Record<string, unknown> {
  refuseRepeatedNames(members, position);
  const pairs = members.map((member) => {
    const inside = enter(position, member.key, member);
    return [member.key, checkValue(member, schema.value, inside)];
  });
  return Object.fromEntries(pairs);
}

function refuseRepeatedNames(members: JsoncMember[], position: Position): void {
  for (const [name, sameName] of Map.groupBy(members, ({ key }) => key)) refuseRepeats(name, sameName, position);
}

/** JSON keeps only the last value of a repeated key, which would drop the user's other settings unnoticed. */
function refuseRepeats(name: string, members: JsoncMember[], position: Position): void {
  if (members.length === 1) return;
  const times = members.length === 2 ? "twice" : `${members.length} times`;
  const lines = [...new Set(members.map((member) => member.line()))];
  const where = lines.length === 1 ? "" : `, on lines ${lines.slice(0, -1).join(", ")} and ${lines.at(-1)}`;
  throw lineError(position, members[1], `"${name}" is given ${times}${where} (merge them into one)`);
}

/** Notes the member's line, and returns the position inside the member. */
function enter(position: Position, name: string, member: JsoncMember): Position {
  const path = [...position.path, name];
  position.lines.set(path.join("."), member.line());
  return { ...position, path };
}

function lineError({ file }: Position, member: JsoncMember, problem: string): Error {
  return new Error(`Cannot read ${file}, line ${member.line()}: ${problem}`);
}

function isSection(schema: v.GenericSchema): schema is Section {
  return schema.type === "strict_object";
}

function isByName(schema: v.GenericSchema): schema is ByName {
  return schema.type === "record";
}
