import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import {
  quoteShell,
  quoteTmuxArgument,
  quoteTmuxConfig,
  quoteTmuxFormat,
  quoteUnit,
  quoteXml,
} from "../../lib/rules/quote.ts";
import { sessionName } from "../../lib/rules/text.ts";
import { seeded } from "../support/random.ts";
import { sandbox } from "../support/sandbox.ts";

const random = seeded(20);
const texts = Array.from({ length: 300 }, () => random.text());

for (const name of ["sh", "bash", "zsh", "fish"]) {
  const shell = findProgram(name);
  test(`${name} reads every quoted word back as it was`, { skip: !shell }, async () => {
    await using box = await sandbox({ install: false });
    const output = await box.ok([shell, "-c", `printf '%s@' ${texts.map(quoteShell).join(" ")}`]);
    assert.deepEqual(output.split("@").slice(0, -1), texts);
  });
}

test("tmux reads back every quoted argument, format and session name", async () => {
  await using box = await sandbox({ install: false });
  await box.tmux("new-session", "-d", "cat");
  const some = texts.slice(0, 100).map((text) => `x${text}`);
  const each = (command) => some.flatMap((text) => [";", ...command(text).map(quoteTmuxArgument)]).slice(1);
  const saved = await box.tmux(
    ...each((text) => ["set-buffer", "-a", "-b", "b", `${text}@`]),
    ";",
    "show-buffer",
    "-b",
    "b",
  );
  assert.deepEqual(saved.split("@").slice(0, -1), some);

  const formats = some.map((text) => text.replace(/[\n\t$\\]/g, ""));
  const expanded = await box.tmux(
    ...formats.flatMap((text) => ["set", "-gF", "@v", `${quoteTmuxFormat(text)}@`, ";", "show", "-gv", "@v", ";"]),
  );
  assert.deepEqual(expanded.split("\n"), formats.map((text) => `${text}@`));

  const renamed = await box.tmux(
    ...some.flatMap((text) => ["rename-session", sessionName("", text), ";", "display", "-p", "#S@", ";"]),
  );
  assert.deepEqual(renamed.split("\n"), some.map((text) => `${sessionName("", text)}@`));
});

const [analyze, python] = [findProgram("systemd-analyze"), findProgram("python3")];

test("systemd reads back every quoted value", { skip: !analyze }, async () => {
  await using box = await sandbox({ install: false });
  const values = texts.map((text, index) => `V${index}=${text}@`);
  const lines = values.map((value) => `Environment=${quoteUnit(value)}\n`).join("");
  const unit = box.write("a.service", `[Service]\nExecStart=/bin/true\n${lines}`);
  const dump = await box.ok([analyze, "--user", "verify", unit], { env: { SYSTEMD_LOG_LEVEL: "debug" } });
  assert.deepEqual(dump.match(/(?<=Environment: )V\d+=[^@]*@/g), values);
});

test("a plist parser reads back every quoted string", { skip: !python }, async () => {
  await using box = await sandbox({ install: false });
  const all = [...texts, "a\r\nb", "]]>", "&amp;"];
  const input = `<plist><array>${all.map((text) => `<string>${quoteXml(text)}</string>`).join("")}</array></plist>`;
  const code = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  assert.deepEqual(JSON.parse(await box.ok([python, "-c", code], { input })), all);
});

test("tmux reads back every word of a configuration file", async () => {
  await using box = await sandbox({ install: false });
  await box.tmux("new-session", "-d", "cat");
  const commands = texts.map((text) => `set-buffer -a -b b ${quoteTmuxConfig(`x${text}@`)}\n`);
  await box.tmux("source-file", box.write("words.conf", commands.join("")));
  await box.tmux("save-buffer", "-b", "b", box.path("saved"));
  assert.deepEqual(box.read("saved")?.split("@").slice(0, -1), texts.map((text) => `x${text}`));
});
