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

/** Draws a model over a green background, and gives its left and right pixel. Each image is two RGBA pixels wide. */
function drawWith(model, library, images) {
  return page.evaluate(async ([model, library, images]) => {
    const THREE = await import("three");
    const { ObjrushLoader } = await import("objrush/three");
    const assetFiles = { "a.mtl": library };
    for (const [name, [left, right]] of Object.entries(images)) {
      const canvas = new OffscreenCanvas(16, 1);
      const row = Uint8ClampedArray.from([...Array(8).fill(left), ...Array(8).fill(right)].flat());
      canvas.getContext("2d").putImageData(new ImageData(row, 16), 0, 0);
      assetFiles[name] = await (await canvas.convertToBlob()).arrayBuffer();
    }
    const group = await new ObjrushLoader().setOptions({ assetFiles }).parseAsync(new TextEncoder().encode(model));
    const renderer = new THREE.WebGLRenderer();
    renderer.setSize(16, 16);
    renderer.setClearColor(0x00ff00);
    const scene = new THREE.Scene().add(group, new THREE.AmbientLight(0xffffff, Math.PI));
    renderer.render(scene, new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1));
    const gl = renderer.getContext();
    const pixels = [3, 12].map((x) => {
      const rgba = new Uint8Array(4);
      gl.readPixels(x, 8, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
      return [...rgba.subarray(0, 3)];
    });
    return { pixels, transparent: group.children[0].material.transparent };
  }, [model, library, images]);
}

const [RED, GREEN] = [[255, 0, 0], [0, 255, 0]];

test("an OBJ8 is as opaque as its texture's alpha", async () => {
  const vertices = ["-1 -1 0 0 0 1 0 0", "-1 3 0 0 0 1 0 2", "3 -1 0 0 0 1 2 0"].map((own) => `VT ${own}\n`).join("");
  const model = `I\n800\nOBJ\nTEXTURE a.png\nPOINT_COUNTS 3 0 0 3\n${vertices}IDX 0\nIDX 1\nIDX 2\nTRIS 0 3\n`;
  const drawn = (alpha) => drawWith(model, "", { "a.png": [[...RED, 255], [...RED, alpha]] });
  assert.deepEqual(await drawn(255), { pixels: [RED, RED], transparent: false });
  assert.deepEqual(await drawn(0), { pixels: [RED, GREEN], transparent: false });
  assert.deepEqual(await drawn(51), { pixels: [RED, [51, 204, 0]], transparent: true });
});

test("a separate map_d gives its alpha, its luminance or the channel that it names", async () => {
  const model = "mtllib a.mtl\nusemtl m\nv -1 -1 0\nv 3 -1 0\nv -1 3 0\nvt 0 0\nvt 2 0\nvt 0 2\nf 1/1 2/2 3/3\n";
  const masks = [
    ["", [[0, 0, 0, 255], [0, 0, 0, 0]]],
    ["", [[255, 255, 255, 255], [0, 0, 0, 255]]],
    ["-imfchan r", [[...RED, 255], [...GREEN, 255]]],
  ];
  for (const [options, mask] of masks) {
    const { pixels } = await drawWith(model, `newmtl m\nKd 1 0 0\nmap_d ${options} mask.png`, { "mask.png": mask });
    assert.deepEqual(pixels, [RED, GREEN], JSON.stringify(mask));
  }
});

test("a model cannot have files fetched from elsewhere on its server", async () => {
  const allowed = ["a.png", "sub/../deep/b.png", "../c.png", "../Textures/d.png"];
  const refused = ["../../e.png", "../private/f.png", "x/../../../g.png", "../textures/../private/h.png"];
  const paths = [...allowed, ...refused];
  const library = paths.map((path, index) => `newmtl m${index}\nmap_Kd ${path}\n`).join("");
  const faces = paths.map((_, index) => `usemtl m${index}\nf 1/1 1/1 1/1\n`).join("");
  const model = `mtllib a.mtl\nmtllib ../../secret.mtl\nv 0 0 0\nvt 0 0\n${faces}`;
  const asked = [];
  const note = (request) => asked.push(new URL(request.url, "http://localhost").pathname);
  server.on("request", note);
  const warnings = await page.evaluate(async ([model, library]) => {
    const { ObjrushLoader } = await import("objrush/three");
    const loader = new ObjrushLoader().setOptions({ assetFiles: { "a.mtl": library } });
    return (await loader.parseAsync(new TextEncoder().encode(model), "/site/pack/model/")).userData.warnings;
  }, [model, library]);
  server.off("request", note);
  const expected = ["Textures/d.png", "c.png", "model/a.png", "model/deep/b.png"].map((path) => `/site/pack/${path}`);
  assert.deepEqual(asked.filter((path) => /png|mtl/.test(path)).sort(), expected);
  assert.deepEqual([warnings.at(-1).count, /secret.mtl/.test(warnings.at(-1).message)], [5, true]);
});
