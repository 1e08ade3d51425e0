/**
 * Stands in for Claude Code where the real one cannot be made to show something offline: the dialog that offers to
 * resume from a summary, and an input box that ignores an Enter within 100 ms of text. It has no registry or inbox.
 *
 * Usage: stand-in.ts LOG [dialog's options…]. What is chosen or submitted goes to LOG, as lines of JSON.
 */
import { appendFileSync } from "node:fs";
import process from "node:process";

const [log, ...options] = process.argv.slice(2);
const RULE = "─".repeat(60);
let selected = 0;
let draft = "";
let pending = "";
let textAt = 0;

function draw() {
  const shown = draft.length > 50 || draft.includes("\n") ? "[Pasted text #1]" : draft;
  const menu = options.map((option, index) => ` ${index === selected ? "❯" : " "} ${index + 1}. ${option}`);
  const rows = options.length ? [" This session is 5d old and 450k tokens.", ...menu] : [RULE, `❯\u00a0${shown}`, RULE];
  process.stdout.write(`\x1b[?2004h\x1b[2J\x1b[H${rows.join("\r\n")}\x1b[2;${shown.length + 3}H`);
}

function enter() {
  if (!options.length && performance.now() - textAt < 100) return;
  appendFileSync(log, `${JSON.stringify(options.splice(0)[selected] ?? draft)}\n`);
  draft = "";
}

process.stdin.setRawMode(true).setEncoding("utf8").on("data", (data) => {
  pending += data;
  // deno-lint-ignore no-control-regex
  for (let key; (key = pending.match(/^(?:\x1b\[200~(.*?)\x1b\[201~|\x1b\[[AB]|[^\x1b])/s));) {
    pending = pending.slice(key[0].length);
    if (key[0] === "\r") enter();
    else if (key[0] === "\x1b[A") selected--;
    else if (key[0] === "\x1b[B") selected++;
    else [draft, textAt] = [draft + (key[1] ?? key[0]), performance.now()];
  }
  draw();
});
draw();
