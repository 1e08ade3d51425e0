/** Hashes of files and settings. */
import type { Hash } from "node:crypto";
import { closeSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import process from "node:process";

const CHUNK_BYTES = 256 * 1024;

let chunk: Uint8Array | undefined;

function newHash(algorithm: string): Hash {
  return process.getBuiltinModule("node:crypto").createHash(algorithm);
}

/** The SHA-256 of some data, in hex. */
export function sha256(data: string | Uint8Array): string {
  return newHash("sha256").update(data).digest("hex");
}

/** The id that git gives to a file with these very bytes, or to a link. `like` is any id of the same repository. */
export function blobIdOf(path: string, stat: Stats, like = ""): string {
  const hash = newHash(like.length === 64 ? "sha256" : "sha1").update(`blob ${stat.size}\0`);
  if (stat.isSymbolicLink()) return hash.update(readlinkSync(path)).digest("hex");
  chunk ??= new Uint8Array(CHUNK_BYTES);
  const fd = openSync(path, "r");
  try {
    for (let length = readSync(fd, chunk); length > 0; length = readSync(fd, chunk)) {
      hash.update(chunk.subarray(0, length));
    }
  } finally {
    closeSync(fd);
  }
  return hash.digest("hex");
}
