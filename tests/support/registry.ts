/** An npm registry on loopback, with the packages of this checkout. */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import { listDir } from "../../lib/basics/files.ts";
import { ROOT } from "./programs.ts";

export async function startRegistry() {
  const store = join(ROOT, "node_modules/.deno");
  const server = createServer((request, response) => {
    const [name, wantsTarball] = decodeURIComponent(request.url!).slice(1).split("/-/");
    const folder = listDir(store).find((folder) => folder.startsWith(`${name.replace("/", "+")}@`));
    if (!folder) return response.writeHead(404).end("{}");
    const dir = join(store, folder, "node_modules", name);
    if (wantsTarball) {
      return response.end(spawnSync("tar", ["-czC", dirname(dir), basename(dir)], { maxBuffer: 1e8 }).stdout);
    }
    const manifest = {
      ...JSON.parse(readFileSync(join(dir, "package.json"), "utf8")),
      dist: { tarball: `${url}/${name}/-/a.tgz` },
    };
    response.end(
      JSON.stringify({ name, "dist-tags": { latest: manifest.version }, versions: { [manifest.version]: manifest } }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, [Symbol.dispose]: () => void (server.close(), server.closeAllConnections()) };
}
