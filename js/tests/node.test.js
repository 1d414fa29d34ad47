import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createReadStream, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { NO_INDEX, ObjrushError, load, loadBuffers } from "objrush";
import { ObjrushLoader } from "objrush/three";
import { Box3 } from "three";
import { OBJLoader } from "three/addons/loaders/OBJLoader.js";

const TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
const bytes = (text) => new TextEncoder().encode(text);
const cubePath = new URL("fixtures/cube.obj", import.meta.url);
const cube = readFileSync(cubePath);

/** Strips of triangles with numbers of many lengths. */
function strips(count) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const number = () => ((random() - 0.5) * 10 ** Math.floor(random() * 4)).toFixed(1 + Math.floor(random() * 8));
  const vertex = () => `v ${number()} ${number()} ${number()}\n`;
  return Array.from({ length: count }, (_, at) => vertex() + (at > 1 ? `f ${at - 1} ${at} ${at + 1}\n` : "")).join("");
}

test("a mesh has the file's arrays", async () => {
  const mesh = await load(bytes(`${TRIANGLE}v 1 1 0\nvt 0.5 1\nf 1 2 3\no lid\nf 1/1 2/1 4/1 3/1\nl 4 1\nhuh\n`));
  assert.deepEqual(mesh.positions, Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0));
  assert.deepEqual(mesh.positionIndices, Uint32Array.of(0, 1, 2, 0, 1, 3, 2));
  assert.deepEqual(mesh.texcoordIndices.subarray(2, 4), Uint32Array.of(NO_INDEX, 0));
  assert.deepEqual([mesh.format, [...mesh.faceSizes], mesh.normals.length], ["wavefront", [3, 4], 0]);
  assert.deepEqual(mesh.runs.object[1], { start: 1, count: 1, name: "lid" });
  assert.deepEqual(mesh.arrays.get("line_position_indices"), Uint32Array.of(3, 0));
  assert.deepEqual([mesh.warnings[0].kind, mesh.warnings[0].line], ["unknown-statement", 10]);
  assert.deepEqual(structuredClone(mesh), mesh);
});

test("every kind of source gives the same mesh", async () => {
  const { positions } = await load(cube);
  async function* reusingItsMemory() {
    const piece = new Uint8Array(1);
    for (const byte of cube) yield piece.fill(byte);
  }
  const padded = new Uint8Array([0, 0, ...cube, 0]);
  const sources = [
    new Uint8Array(cube).buffer,
    new DataView(padded.buffer, 2, cube.length),
    new Blob([cube]),
    new Response(cube),
    new Blob([gzipSync(cube)]).stream(),
    createReadStream(cubePath, { highWaterMark: 7 }),
    reusingItsMemory(),
    cubePath,
    cubePath.href,
    fileURLToPath(cubePath),
  ];
  assert.equal(positions.length, 24);
  for (const source of sources) assert.deepEqual((await load(source)).positions, positions);
});

test("SIMD rounds as JavaScript does, and as the scalar back end", async () => {
  const text = strips(4000);
  const numbers = text.match(/^v .*/gm).flatMap((line) => line.split(" ").slice(1).map(Number));
  const wide = await load(bytes(text), { backend: "simd128", precision: "f64" });
  assert.deepEqual(wide.positions, Float64Array.from(numbers));
  assert.deepEqual(await load(bytes(text), { backend: "simd128" }), await load(bytes(text), { backend: "scalar" }));
});

test("other formats keep their properties", async () => {
  const header = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\n";
  const cloud = await load(bytes(`${header}property short __proto__\nend_header\n1 2 3 -7\n`));
  assert.deepEqual([cloud.format, cloud.positionProperties.get("__proto__")], ["ply", Int16Array.of(-7)]);
  const zipped = await load(readFileSync(new URL("fixtures/quad.zip", import.meta.url)));
  assert.deepEqual(zipped.textures[0].bytes, new Uint8Array(readFileSync(new URL("fixtures/m/top red.png", import.meta.url))));
});

test("options reach the reader, and are checked", async () => {
  const text = bytes("mtllib a.mtl\nusemtl m\nv 612345.5 0 0\nf 1 1 7\n");
  const mesh = await load(text, { origin: "auto", skipInvalid: true, assetFiles: { "a.mtl": "newmtl m\nNs 3" } });
  assert.deepEqual([mesh.origin, mesh.positions[0], mesh.materials[0].Ns], [[612000, 0, 0], 345.5, 3]);
  const welded = await load(bytes(`${TRIANGLE}${TRIANGLE}f 1 2 3\nf 6 5 4\n`), { weld: true, scale: 2 });
  assert.deepEqual(welded.positions, Float32Array.of(0, 0, 0, 2, 0, 0, 0, 2, 0));
  await assert.rejects(load(text, { skipInvalid: 1 }), { name: "TypeError", message: /^skipInvalid must be/ });
  await assert.rejects(load(text, { skip: true }), { name: "TypeError", message: /no option skip/ });
  await assert.rejects(load("https://example.invalid/cube.obj"), { name: "TypeError", message: /^source must be/ });
});

test("a path brings its name, and the libraries within its reach", async (context) => {
  const root = mkdtempSync(join(tmpdir(), "objrush-"));
  context.after(() => rmSync(root, { recursive: true }));
  const folder = join(root, "delivery", "a model");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "near.mtl"), "newmtl near\nNs 7");
  writeFileSync(join(root, "far.mtl"), "newmtl far\nNs 8");
  symlinkSync(join(root, "far.mtl"), join(folder, "link.mtl"));
  const path = join(folder, "a.obj");
  writeFileSync(path, `mtllib near.mtl\nmtllib ../../far.mtl\nmtllib link.mtl\n${TRIANGLE}usemtl near\nf 1 2 3\nusemtl far\nf 1 2 3\n`);

  const mesh = await load(path);
  assert.deepEqual(mesh.materials.map((material) => material.Ns), [7, undefined]);
  assert.equal(mesh.warnings.at(-1).kind, "outside-asset");
  assert.ok(mesh.warnings.at(-1).count >= 2);
  const group = await new ObjrushLoader().loadAsync(path);
  assert.deepEqual(group.children[0].material.map((material) => material.shininess), [7, 30]);

  writeFileSync(path, "v 1 x 3\n");
  await assert.rejects(loadBuffers(path), { kind: "syntax", file: path, line: 1 });
  await assert.rejects(load(join(folder, "gone.obj")), { name: "ObjrushError", kind: "io", message: /gone.obj.*ENOENT/ });
});

test("the three.js loader takes paths and addresses in Node", async (context) => {
  const fixtures = new URL("fixtures/", import.meta.url);
  const server = createServer((request, response) => {
    const body = { "/quad.obj": "quad.obj", "/m/quad.mtl": "m/quad.mtl" }[request.url];
    response.writeHead(body ? 200 : 404, { connection: "close" }).end(body && readFileSync(new URL(body, fixtures)));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close());
  for (const folder of [fileURLToPath(fixtures), fixtures.href, `http://127.0.0.1:${server.address().port}/`]) {
    const group = await new ObjrushLoader().setPath(folder).loadAsync("quad.obj");
    assert.ok(group.children[0].geometry.index.count >= 6);
    // Only the library names the texture.
    assert.match(group.userData.warnings.at(-1).message, /top red.png.*no images in Node/);
    await assert.rejects(new ObjrushLoader().loadAsync(`${folder}gone.obj`), { kind: "io" });
  }
});

test("a library is fetched once, wherever it is named", async () => {
  const asked = [];
  const fetchLibrary = async (name) => (asked.push(name), name === "gone.mtl" ? undefined : bytes(`newmtl ${name[0]}\nNs 7`));
  const text = `mtllib a.mtl\nmtllib gone.mtl\nusemtl a\n${`# ${"-".repeat(1000)}\n`.repeat(2000)}mtllib b.mtl\nusemtl b\n`;
  const mesh = await load(bytes(text), { fetchLibrary });
  assert.deepEqual(mesh.materials.map((material) => material.Ns), [7, 7]);
  assert.deepEqual(asked, ["a.mtl", "gone.mtl", "b.mtl"]);
});

test("an error has its place, and names the option that helps", async () => {
  const error = await load(new File([`${TRIANGLE}f 1 2 3\nf 1 2 9\n`], "bad.obj")).catch((error) => error);
  assert.ok(error instanceof ObjrushError);
  assert.deepEqual([error.kind, error.file, error.line], ["index", "bad.obj", 5]);
  assert.match(error.message, /skipInvalid/);
  await assert.rejects(load(new Response("", { status: 404 })), { kind: "io", message: /404/ });
});

test("a mesh too large for the memory gets an error that says so", async () => {
  // With 16 MiB: the input itself, then the arrays of an input that fits, then the buffers of a mesh that fits.
  const script = `
    import { load, loadBuffers } from "objrush";
    const stl = (triangles) => {
      const bytes = Buffer.alloc(84 + 50 * triangles);
      bytes.writeUInt32LE(triangles, 80);
      return bytes;
    };
    for (const work of [() => load(stl(4e5)), () => load(stl(2e5)), () => loadBuffers(stl(9e4)), () => load(stl(9))])
      console.log(await work().then(() => "loaded", (error) => error.kind + ": " + error.message.split(",")[0]));`;
  const printed = execFileSync(process.execPath, ["--wasm-max-mem-pages=256", "--input-type=module", "-e", script]);
  assert.equal(String(printed), "memory: the mesh is too large for WebAssembly's memory\n".repeat(3) + "loaded\n");
  await assert.rejects(load(cube, { memoryLimit: 10 }), { kind: "memory", message: /limit of 10 bytes/ });
});

test("buffers have ranges, normals, lines and points", async () => {
  const text = `${TRIANGLE}v 0 0 5\ns off\no a\nusemtl x\nf 1 2 3\no b\nf 1 2 4\no a\nusemtl y\nf 3 2 1\nl 1 2 4\np 4\n`;
  const buffers = await loadBuffers(bytes(text));
  const ranges = buffers.ranges.map(({ object, material, bounds }) => [object, material, bounds[1]]).sort();
  assert.deepEqual(ranges, [["a", 0, [1, 1, 0]], ["a", 1, [1, 1, 0]], ["b", 0, [1, 0, 5]]]);
  assert.ok(buffers.indices instanceof Uint16Array);
  assert.deepEqual([...buffers.normals.subarray(3 * buffers.indices[0]).subarray(0, 3)], [0, 0, 1]);
  assert.deepEqual([[...buffers.segments], buffers.positions[3 * buffers.points[0] + 2]], [[0, 1, 1, 3], 5]);
  const group = await new ObjrushLoader().parseAsync(bytes(text));
  assert.deepEqual(group.children.map((child) => child.name || child.type), ["a", "b", "LineSegments", "Points"]);
  assert.deepEqual(group.children[0].material.map((material) => material.name), ["x", "y"]);
  const { position } = group.children[0].geometry.toNonIndexed().attributes;
  assert.deepEqual([...position.array], [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0]);
  assert.equal((await new ObjrushLoader().parseAsync(bytes("1 2 3\n4 5 6\n"))).children[0].type, "Points");
  assert.equal((await new ObjrushLoader().parseAsync(bytes(""))).children.length, 0);
});

test("the three.js loader gives the triangles that OBJLoader gives", async () => {
  const text = `o first\n${strips(3000)}o second\nv 0 0 0 1 0.5 0\nf 1 2 -1\n`;
  const ours = await new ObjrushLoader().parseAsync(bytes(text));
  const theirs = new OBJLoader().parse(text);
  assert.deepEqual(ours.children.map((child) => child.name), ["first", "second"]);
  for (const [index, { geometry }] of theirs.children.entries()) {
    const own = ours.children[index].geometry;
    geometry.computeBoundingBox();
    assert.deepEqual(own.boundingBox, geometry.boundingBox);
    assert.deepEqual(own.toNonIndexed().attributes.position.array, geometry.attributes.position.array);
  }
  const lastColor = ({ geometry }) => (geometry.index ? geometry.toNonIndexed() : geometry).attributes.color.array.slice(-3);
  assert.ok(Math.abs(lastColor(ours.children[1])[1] - lastColor(theirs.children[1])[1]) < 1e-6);
});

const SURVEY = "v 612345.671 5432109.013 231\nv 612346 5432109 231\nv 612345 5432110 231\nf 1 2 3\n";

test("map coordinates keep their digits with no option", async () => {
  for (const options of [{}, { precision: "auto" }]) {
    const mesh = await load(bytes(SURVEY), options);
    assert.deepEqual([mesh.positions[1], mesh.origin], [5432109.013, null]);
    assert.ok((await load(cube, options)).positions instanceof Float32Array);
  }
  const { positions, origin } = await loadBuffers(bytes(SURVEY));
  assert.ok(Math.abs(positions[1] + origin[1] - 5432109.013) < 1e-4);

  const group = await new ObjrushLoader().parseAsync(bytes(SURVEY));
  assert.deepEqual([group.position.toArray(), group.userData.origin], [origin, origin]);
  assert.ok(Math.abs(new Box3().setFromObject(group, true).max.x - 612346) < 1e-4);
  const moved = await new ObjrushLoader().setOptions({ origin: "auto" }).parseAsync(bytes(SURVEY));
  assert.deepEqual([moved.position.toArray(), moved.userData.origin], [[0, 0, 0], [612000, 5432000, 0]]);
});

test("the three.js loader keeps groups, under their objects", async () => {
  const text = `${TRIANGLE}g ground\nf 1 2 3\no car\ng door\nf 1 2 3\ng wheel\nf 1 2 3\ng door\nf 3 2 1\n`;
  const [ground, car] = (await new ObjrushLoader().parseAsync(bytes(text))).children;
  const parts = car.children.map((part) => [part.name, part.geometry.index.count]);
  assert.deepEqual([ground.name, ground.isMesh, car.name, parts], ["ground", true, "car", [["door", 6], ["wheel", 3]]]);
});

test("Kd is linear", async () => {
  for (const color of ["0.2 0.4 1", "51 102 255"]) {
    const loader = new ObjrushLoader().setOptions({ assetFiles: { "a.mtl": `newmtl m\nKd ${color}` } });
    const group = await loader.parseAsync(bytes(`mtllib a.mtl\nusemtl m\n${TRIANGLE}f 1 2 3\n`));
    assert.deepEqual(group.children[0].material.color.toArray().map((own) => own.toFixed(5)), ["0.20000", "0.40000", "1.00000"]);
  }
});

test("an option that a load would ignore is refused", async () => {
  for (const options of [{ bakeColors: true }, { maxTexture: 64 }, { threads: 4 }, { assets: "textures" }]) {
    await assert.rejects(load(cube, options), { name: "TypeError", message: new RegExp(Object.keys(options)[0]) });
  }
});

test("a coordinate system comes from the option", async () => {
  assert.equal((await load(cube)).crs, null);
  assert.equal((await loadBuffers(bytes(SURVEY), { crs: 32632 })).crs, "EPSG:32632");
  await assert.rejects(load(cube, { crs: "Earth" }), { name: "TypeError", message: /^crs must be/ });
});

test("the type Format lists the formats that the library reads", async () => {
  const types = readFileSync(new URL("types.d.ts", import.meta.resolve("objrush")), "utf8");
  const declared = types.match(/type Format = (.*);/)[1].split(" | ").map(JSON.parse);
  const message = `inputFormat must be one of ${declared.join(", ")}, not "?"`;
  await assert.rejects(load(cube, { inputFormat: "?" }), { message });
});

test("laser scans load, plain or gzipped", async () => {
  // laspy and pye57 wrote these, with the same three points.
  for (const [name, format] of [["three.laz", "las"], ["three.e57", "e57"]]) {
    const path = new URL(`fixtures/${name}`, import.meta.url);
    for (const source of [path, gzipSync(readFileSync(path))]) {
      const { positions, ...scan } = await load(source);
      assert.deepEqual([scan.format, positions.length], [format, 9]);
      assert.ok(Math.abs(positions[7] - 5432110.013) < 1e-6);
    }
  }
  const laz = await load(new URL("fixtures/three.laz", import.meta.url));
  assert.deepEqual([laz.crs, laz.positionProperties.get("intensity")], ["EPSG:32632", Uint16Array.of(1, 2, 3)]);
});

test("PTX, PCD and glTF load", async () => {
  const triangle = Float32Array.of(0, 0, 1, 1, 0, 1, 0, 1, 1);
  const rows = (end) => ["0 0 1", "1 0 1", "0 1 1"].map((row) => `${row}${end}\n`).join("");
  const gltf = {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
    accessors: [{ bufferView: 0, componentType: 5126, type: "VEC3", count: 3 }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    buffers: [{ byteLength: 36, uri: `data:application/octet-stream;base64,${Buffer.from(triangle.buffer).toString("base64")}` }],
  };
  const files = {
    ptx: `3\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n${rows(" 0.5")}`,
    pcd: `VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 3\nHEIGHT 1\nPOINTS 3\nDATA ascii\n${rows("")}`,
    gltf: JSON.stringify(gltf),
  };
  for (const [format, text] of Object.entries(files)) {
    const mesh = await load(bytes(text));
    assert.deepEqual([mesh.format, [...mesh.positions]], [format, [...triangle]]);
  }

  gltf.buffers = ["a.bin", "b%20c.bin"].map((uri) => ({ byteLength: 36, uri }));
  gltf.bufferViews.push({ buffer: 1, byteLength: 36 });
  gltf.accessors.push({ ...gltf.accessors[0], bufferView: 1 });
  gltf.meshes[0].primitives.push({ attributes: { POSITION: 1 } });
  const fetchLibrary = (name) => (["a.bin", "b c.bin"].includes(name) ? triangle : undefined);
  assert.equal((await load(bytes(JSON.stringify(gltf)), { fetchLibrary })).positions.length, 18);
  await assert.rejects(load(bytes(JSON.stringify(gltf)), { fetchLibrary: () => undefined }), { message: /a\.bin/ });
});
