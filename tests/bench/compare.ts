/** How the benchmark measures. */
import process from "node:process";
import { Sandbox } from "../support/sandbox.ts";

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The medians of ours and the baseline, run alternately after one round of warming up. */
export async function compare(rounds: number, ours: () => Promise<number>, baseline: () => Promise<number>) {
  const pairs = [];
  for (let round = 0; round <= rounds; round++) pairs.push([await ours(), await baseline()]);
  return [0, 1].map((side) => median(pairs.slice(1).map((pair) => pair[side])));
}

/** A script that starts as the installed file does, and then runs only this code. */
export function baselineScript(box: Sandbox, installed: string, code = "") {
  return box.write("baseline", `${box.read(installed)!.split("\n").slice(0, 2).join("\n")}\n${code}\n`, 0o755);
}

export const PARSE_STDIN = 'import { readFileSync } from "node:fs";\nJSON.parse(readFileSync(0, "utf8"));';

/** Times a line of bash by the clock, as the mean of five runs, leaving out the start of bash itself. */
export function wallMs(box: Sandbox, line: string, env = {}) {
  const loop = `set -e; TIMEFORMAT=%3R; { time for n in {1..5}; do { ${line}; } >/dev/null; done; } 2>&1`;
  return async () => {
    const output = await box.ok(["bash", "-c", loop], { env });
    if (!(Number(output) > 0)) throw new Error(`"${line}" said: ${output}`);
    return Number(output) * 1000 / 5;
  };
}

/** The mean user and system time of a line of bash, with all that it starts. */
export function cpuMs(box: Sandbox, line: string, options: object, runs: number) {
  return async () => {
    const output = await box.ok(["bash", "-c", `for n in {1..${runs}}; do ${line}; done; times`], options);
    const seconds = [...output.split("\n")[1].matchAll(/m([\d.]+)s/g)].map((match) => Number(match[1]));
    return (seconds[0] + seconds[1]) * 1000 / runs;
  };
}

/** The most memory that a command held. */
export async function peakMegabytes(box: Sandbox, argv: string[], options = {}) {
  const isMac = process.platform === "darwin";
  const { stderr, code } = await box.run(["/usr/bin/time", isMac ? "-l" : "-v", ...argv], options);
  if (code) throw new Error(`Cannot measure memory, which needs /usr/bin/time: ${stderr}`);
  return Number(stderr.match(/.*maximum resident.*/i)![0].match(/\d+/)![0]) * (isMac ? 1 : 1024) / 1e6;
}
