/**
 * `writer.ts <store> <n>` reads a store, then writes n, n + 1 and so on to it until it is killed. It prints the number
 * that it found, and each that it has written.
 */
import { writeSync } from "node:fs";
import process from "node:process";
import { STORES } from "./stores.ts";

const [name, from] = process.argv.slice(2);
writeSync(1, `${STORES[name].read()}\n`);
for (let number = Number(from);; number++) {
  await STORES[name].write(number);
  writeSync(1, `${number}\n`);
}
