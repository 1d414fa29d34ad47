// Runs each JavaScript block of the manual in Node, in a folder with a mesh called scan.obj.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";

const repository = process.env.OBJRUSH_REPOSITORY;
const FILES = { "scan.obj": "samples/cube.obj", "cube.mtl": "samples/cube.mtl" };
// It is below the current folder, so that the snippets find the installed packages.
const folder = mkdtempSync("manual-");
const server = createServer((request, response) => {
  const file = FILES[request.url.slice(1)];
  response.writeHead(file ? 200 : 404, { connection: "close" }).end(file && readFileSync(join(repository, file)));
});

before(async () => {
  for (const [name, file] of Object.entries(FILES)) copyFileSync(join(repository, file), join(folder, name));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
});

after(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

/** What a snippet may take for granted: a scene, the loader, and a page that relative addresses start from. */
function surroundings() {
  return `
    globalThis.scene = new (await import("three")).Scene();
    globalThis.ObjrushLoader = (await import("objrush/three")).ObjrushLoader;
    const fetchAbsolute = fetch;
    globalThis.fetch = (address) => fetchAbsolute(new URL(address, "http://127.0.0.1:${server.address().port}/"));`;
}

for (const page of ["README.md", "js/README.md", "docs/javascript.md"]) {
  const snippets = [...readFileSync(join(repository, page), "utf8").matchAll(/^```js\n(.*?)^```/gms)];
  assert.ok(page === "README.md" || snippets.length > 0);
  for (const [number, [, code]] of snippets.entries()) {
    test(`snippet ${number + 1} of ${page} runs, and prints what it says`, async () => {
      const script = ["--input-type=module", "-e", `${surroundings()}\n${code}`];
      const { stdout } = await promisify(execFile)(process.execPath, script, { cwd: folder, timeout: 120_000 });
      for (const [, line] of code.matchAll(/\/\/ prints (.*)/g)) assert.ok(stdout.split("\n").includes(line), stdout);
    });
  }
}
