/** JSON as people write it. The parser is loaded only when there is a file to read. */
import type { JSONPath, Node, ParseError } from "jsonc-parser";

const BYTE_ORDER_MARK = /^\ufeff/;

/** A parsed value. */
interface JsoncValue {
  value: unknown;
  /** An object's members as they are written, so a repeated key is there twice. Other values have none. */
  members(): JsoncMember[];
}

/** One `"key": value` of an object. */
export interface JsoncMember extends JsoncValue {
  key: string;
  /** The line on which the value starts. */
  line(): number;
}

/** A parsed file. An empty file reads as `{}`. */
export interface JsoncFile extends JsoncValue {
  file: string;
}

/** Parses JSON, with comments and trailing commas unless `strict`. An error names the file and line. */
export async function parseJsonc(file: string, source: string, { strict = false } = {}): Promise<JsoncFile> {
  if (source.includes("\0")) throw new Error(`Cannot read ${file}: it is not UTF-8 text (save it as UTF-8)`);
  const { getNodeValue, parseTree, printParseErrorCode } = await import("jsonc-parser");
  const text = source.replace(BYTE_ORDER_MARK, "");
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, {
    allowEmptyContent: true,
    allowTrailingComma: !strict,
    disallowComments: strict,
  });
  if (errors.length) {
    const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw new Error(`Cannot read ${file}, line ${lineAt(text, errors[0].offset)}: ${problem}`);
  }

  function membersOf(node: Node | undefined): JsoncMember[] {
    if (node?.type !== "object") return [];
    const pairs = node.children?.map((property) => property.children ?? []) ?? [];
    return pairs.map(([keyNode, valueNode]) => ({
      key: keyNode.value,
      value: getNodeValue(valueNode),
      line: () => lineAt(text, valueNode.offset),
      members: () => membersOf(valueNode),
    }));
  }
  return { file, value: tree ? getNodeValue(tree) : {}, members: () => membersOf(tree) };
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** A key without its letter case and separators, which do not matter in our settings files. */
export function normaliseKey(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

/** The text with one value set, in the file's own indentation and line ends. A last step of -1 appends to an array. */
export async function setJsonValue(source: string, path: JSONPath, value: unknown): Promise<string> {
  const { applyEdits, modify } = await import("jsonc-parser");
  const mark = source.match(BYTE_ORDER_MARK)?.[0] ?? "";
  const text = source.slice(mark.length);
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return mark + applyEdits(text, modify(text, path, value, { formattingOptions }));
}
