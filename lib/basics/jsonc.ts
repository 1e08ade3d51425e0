/** JSON as people write it. The parser is loaded only when there is a file to read. */
import type { JSONPath, ParseError } from "jsonc-parser";

/** A parsed file, and the means to say where in it a value stands. */
export interface JsoncFile {
  file: string;
  value: unknown;
  lineOf(path: JSONPath): number;
}

/** Parses JSON, with comments and trailing commas unless `strict`. An error names the file and line. */
export async function parseJsonc(file: string, source: string, strict = false): Promise<JsoncFile> {
  if (source.includes("\0")) throw new Error(`Cannot read ${file}: it is not UTF-8 text (save it as UTF-8)`);
  const { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } = await import("jsonc-parser");
  const text = source.replace(/^\ufeff/, "");
  const lineAt = (offset = 0): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, {
    allowEmptyContent: true,
    allowTrailingComma: !strict,
    disallowComments: strict,
  });
  if (errors.length) {
    const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw new Error(`Cannot read ${file}, line ${lineAt(errors[0].offset)}: ${problem}`);
  }
  return {
    file,
    value: tree ? getNodeValue(tree) : {},
    lineOf: (path) => lineAt(tree && findNodeAtLocation(tree, path)?.offset),
  };
}

/** The text with one value set, in the file's own indentation and line ends. A last step of -1 appends to an array. */
export async function setJsonValue(source: string, path: JSONPath, value: unknown): Promise<string> {
  const { applyEdits, modify } = await import("jsonc-parser");
  const text = source.replace(/^\ufeff/, "");
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return source.slice(0, source.length - text.length) +
    applyEdits(text, modify(text, path, value, { formattingOptions }));
}
