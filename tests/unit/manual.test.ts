import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/programs.ts";

const read = (name) => readFileSync(join(ROOT, name), "utf8");

test("every link in the manual leads to a file and a heading, and the README lists every page", () => {
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`);
  assert.deepEqual(pages.filter((page) => !read("README.md").includes(`(${page})`)), []);
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, text]) =>
      text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  for (const page of ["README.md", ...pages]) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)), `${page}: ${link}`);
    }
  }
});

test("each function that the guide names is in the file that it links to", () => {
  const links = [...read("docs/how-it-works.md").matchAll(/\[`(\w+)`\]\(\.\.\/([^)]+\.ts)\)/g)];
  assert.ok(links.length > 20);
  for (const [link, name, file] of links) assert.match(read(file), new RegExp(`function ${name}\\b`), link);
});
