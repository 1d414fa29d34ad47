import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before, test } from "node:test";

import { chromium } from "playwright-core";

const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };
const IMPORTS = {
  three: "/node_modules/three/build/three.module.js",
  objrush: "/node_modules/objrush/dist/index.js",
  "objrush/three": "/node_modules/objrush/dist/three.js",
};

const server = createServer(async (request, response) => {
  const path = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
  const page = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;
  const body = path === "/" ? page : await readFile(join(".", join("/", path))).catch(() => null);
  response.writeHead(body ? 200 : 404, { "content-type": path === "/" ? "text/html" : (TYPES[extname(path)] ?? "") }).end(body);
});
let browser;
let page;

before(async () => {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const executablePath = process.env.CHROMIUM ?? String(execSync("command -v chromium")).trim();
  const args = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"];
  browser = await chromium.launch({ executablePath, args });
  page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
});

after(async () => {
  await browser?.close();
  server.close();
});

test("a fetched file loads with SIMD, in a worker too", async () => {
  const counts = await page.evaluate(async (module) => {
    const { load } = await import("objrush");
    const here = await load(await fetch("/tests/fixtures/cube.obj"), { backend: "simd128" });
    const script = `
      import { load } from "${location.origin}${module}";
      const mesh = await load((await fetch("${location.origin}/tests/fixtures/cube.obj")).body);
      postMessage(mesh, [mesh.positions.buffer]);`;
    const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })), { type: "module" });
    const { data: there } = await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }));
    return [here, there].map((mesh) => [mesh.positions.length, mesh.faceSizes.length]);
  }, IMPORTS.objrush);
  assert.deepEqual(counts, [[24, 6], [24, 6]]);
});

for (const file of ["quad.obj", "quad.zip"]) {
  test(`three.js draws ${file} with its texture the right way up`, async () => {
    const { top, bottom, warnings } = await page.evaluate(async (file) => {
      const THREE = await import("three");
      const { ObjrushLoader } = await import("objrush/three");
      const group = await new ObjrushLoader().setPath("/tests/fixtures/").loadAsync(file);
      const renderer = new THREE.WebGLRenderer();
      renderer.setSize(16, 16);
      const scene = new THREE.Scene().add(group, new THREE.AmbientLight(0xffffff, Math.PI));
      renderer.render(scene, new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1));
      const gl = renderer.getContext();
      const pixel = (y) => {
        const rgba = new Uint8Array(4);
        gl.readPixels(8, y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
        return [...rgba];
      };
      return { top: pixel(12), bottom: pixel(3), warnings: group.userData.warnings };
    }, file);
    assert.deepEqual({ top, bottom, warnings }, { top: [255, 0, 0, 255], bottom: [0, 0, 255, 255], warnings: [] });
  });
}

test("a missing model fails, and a missing texture only warns", async () => {
  const [failure, kinds] = await page.evaluate(async () => {
    const { ObjrushLoader } = await import("objrush/three");
    const loader = new ObjrushLoader().setOptions({ assetFiles: { "m/quad.mtl": "newmtl flag\nmap_Kd gone.png" } });
    const group = await loader.loadAsync("/tests/fixtures/quad.obj");
    return [await loader.loadAsync("/gone.obj").catch(String), group.userData.warnings.map((own) => own.kind)];
  });
  assert.match(failure, /404/);
  assert.deepEqual(kinds, ["missing-texture"]);
});
