/** Transcripts in the real record shapes, with any text, and the exports that are made of them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listDir } from "../../lib/basics/files.ts";
import { ROOT } from "./programs.ts";
import { Sandbox } from "./sandbox.ts";

const SAMPLE = readFileSync(join(ROOT, "tests/samples/transcripts/auto-titled.jsonl"), "utf8");

/** The lines of a captured exchange, with another prompt, reply and day. */
export function exchange(prompt: string, reply = "Noted.", day = "2026-03-14") {
  const inner = (text: string) => JSON.stringify(text).slice(1, -1);
  return SAMPLE.replaceAll("2026-12-25", day).replaceAll('"lastPrompt":"first prompt"', '"lastPrompt":""')
    .replace("first prompt", () => inner(prompt)).replace("mock reply 63", () => inner(reply));
}

/** Writes a transcript of the project in that directory, and returns its path. */
export function transcriptAt(box: Sandbox, project: string, id: string, text: string) {
  const dir = box.mkdir(project);
  return box.write(
    `.claude/projects/${dir.replace(/[^a-z0-9]/gi, "-")}/${id}.jsonl`,
    text.replaceAll("/home/user/project", dir),
  );
}

/** The text of each export of a conversation, in order. */
export function exportsOf(box: Sandbox, id: string) {
  const paths = listDir(box.path(".claude/History")).flatMap((folder) =>
    listDir(box.path(`.claude/History/${folder}`)).filter((name) =>
      name.startsWith(`${id}.`, 11) && name.endsWith(".md")
    )
      .map((name) => `.claude/History/${folder}/${name}`)
  );
  return paths.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).map((path) => box.read(path)!);
}
