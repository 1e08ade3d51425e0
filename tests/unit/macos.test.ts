import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { findProject, projectName, projectNames } from "../../lib/adapters/store/projects.ts";
import { home, isWithin } from "../../lib/basics/paths.ts";
import { protectedFolderOf } from "../../lib/basics/privacy.ts";
import { isListedAsDisabled, parseService } from "../../scripts/jobs/launchctl.ts";
import { saysDockerIsStopped } from "../../scripts/watch/docker.ts";
import { copyWhole } from "../../scripts/worktree/copies.ts";
import { NO_DOMAIN, NO_SERVICE, printedService } from "../support/launchctl.ts";

const [NFC, NFD] = ["NFC", "NFD"].map((form) => "café".normalize(form));

function scratchDir() {
  const path = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ctk-unit-")));
  return { path, [Symbol.dispose]: () => fs.rmSync(path, { recursive: true }) };
}

function asPlatform(value) {
  const real = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { value, configurable: true });
  return { [Symbol.dispose]: () => Object.defineProperty(process, "platform", real) };
}

test("on a Mac, every spelling of a folder is one project, spelt as Claude Code spells it", () => {
  using top = scratchDir();
  const root = join(top.path, "private/code");
  fs.mkdirSync(join(root, NFD), { recursive: true });
  fs.symlinkSync(root, join(top.path, "code"));
  // On Linux, links give the other spellings that a Mac's disk accepts.
  for (const name of [NFC, NFC.toUpperCase()]) {
    if (!fs.existsSync(join(root, name))) fs.symlinkSync(NFD, join(root, name));
  }
  using _mac = asPlatform("darwin");
  const config = { roots: [join(top.path, "code")], projects: new Map() };
  const dir = join(root, NFC);
  for (const word of [NFC, NFD, NFD.toUpperCase(), join(top.path, "code", NFD), join(root, NFD)]) {
    assert.deepEqual(findProject(word, config), { name: NFC, dir, exists: true }, word);
  }
  assert.equal(projectNames(config).includes(NFD), false);
  const named = { ...config, projects: new Map([["shop", { dir: join(top.path, "code", NFC.toUpperCase()) }]]) };
  assert.equal(projectName({ dir }, named), "shop");
  assert.ok(isWithin(join(root, NFD, "src"), dir));
});

test("on Linux, the two forms of an accent are two folders", () => {
  using _linux = asPlatform("linux");
  assert.equal(isWithin(`/${NFD}`, `/${NFC}`), false);
});

test("the folders that macOS protects are known, in any letter case", () => {
  const at = (path) => join(fs.realpathSync(home()), path);
  assert.equal(protectedFolderOf(at("documents/app")), at("Documents"));
  assert.equal(protectedFolderOf(at("Library/CloudStorage/Dropbox/app")), at("Library/CloudStorage"));
  assert.equal(protectedFolderOf("/Volumes/My Disk/app"), "/Volumes/My Disk");
  assert.equal(protectedFolderOf(at("Documents-old/app")), undefined);
});

test("launchctl's answers tell a healthy agent from a failing, a missing and an unknown one", () => {
  const failure = (line) => parseService({ ok: true, stdout: printedService(line), stderr: "" }).failure;
  assert.equal(failure("last exit code = 0"), undefined);
  assert.equal(failure("last exit code = (never exited)"), undefined);
  assert.equal(failure("last exit code = 78: EX_CONFIG"), "exit status 78: EX_CONFIG");
  assert.equal(failure("last terminating signal = Killed: 9"), "Killed: 9");
  const kindFor = (stderr) => parseService({ ok: false, stdout: "", stderr }).kind;
  assert.deepEqual([NO_SERVICE, NO_DOMAIN].map(kindFor), ["not loaded", "no login"]);
  assert.throws(() => kindFor("Could not print service: 141: Reentrancy avoided"), /Reentrancy/);

  const listed = 'disabled services = {\n\t"a" => disabled\n\t"b" => true\n\t"c" => enabled\n\t"d" => false\n}';
  assert.deepEqual([..."abcde"].filter((label) => isListedAsDisabled(label, listed)), ["a", "b"]);
});

test("a copy that cannot be cloned is made in the plain way, and any other failure is reported", () => {
  using dir = scratchDir();
  const [from, to] = ["from", "to"].map((name) => join(dir.path, name));
  fs.writeFileSync(from, "text");
  const failing = (reason) => ["/bin/sh", "-c", `echo part > "$5"; echo "cp: $5: ${reason}" >&2; exit 1`, "cp"];
  assert.throws(() => copyWhole(from, to, [failing("No space left on device"), ["/bin/cp"]]), /No space/);
  assert.deepEqual(fs.readdirSync(dir.path), ["from"]);
  copyWhole(from, to, [failing("clonefile failed: Cross-device link"), ["/bin/cp"]]);
  assert.equal(fs.readFileSync(to, "utf8"), "text");
});

test("Docker Desktop's stub in WSL means that Docker is not running, and a refused socket does not", () => {
  assert.ok(saysDockerIsStopped("The command 'docker' could not be found in this WSL 2 distro."));
  assert.equal(saysDockerIsStopped("permission denied while trying to connect to the Docker daemon socket"), false);
});
