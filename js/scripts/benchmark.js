// Times the three.js loader beside three.js's OBJLoader, from bytes in memory to a group, on one thread:
//   cd js && npm install && node scripts/benchmark.js FILE.obj…
// OBJLoader needs the file as one string, which V8 limits to 512 MiB.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { OBJLoader } from "three/addons/loaders/OBJLoader.js";

import { load } from "../dist/index.js";
import { ObjrushLoader } from "../dist/three.js";

const RUNS = Number(process.env.RUNS ?? 5);

const cornersOf = (group) =>
  group.children
    .filter((child) => child.isMesh)
    .reduce((sum, { geometry }) => sum + (geometry.index ?? geometry.attributes.position).count, 0);

const contenders = {
  OBJLoader: (bytes) => new OBJLoader().parse(new TextDecoder().decode(bytes)),
  ObjrushLoader: (bytes) => new ObjrushLoader().parseAsync(bytes),
  load,
};

for (const file of process.argv.slice(2)) {
  const bytes = readFileSync(file);
  const corners = new Set();
  let baseline;
  console.log(`${file}, ${(bytes.length / 1e6).toFixed(0)} MB, best and median of ${RUNS}`);
  for (const [name, contender] of Object.entries(contenders)) {
    const seconds = [];
    for (let run = 0; run < RUNS; run++) {
      const started = performance.now();
      const result = await contender(bytes);
      seconds.push((performance.now() - started) / 1000);
      if (result.isGroup) corners.add(cornersOf(result));
    }
    seconds.sort((a, b) => a - b);
    const figures = [seconds[0], seconds[RUNS >> 1]];
    baseline ??= figures;
    const cells = figures.map((figure, index) => `${figure.toFixed(3)} s (${(baseline[index] / figure).toFixed(1)}×)`);
    console.log(`  ${name.padEnd(14)} ${cells.join("  ")}`);
  }
  assert.equal(corners.size, 1, "the loaders disagree about the number of triangles");
}
