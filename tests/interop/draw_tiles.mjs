// Draws a tileset in CesiumJS, from straight above, in headless Chromium: node draw_tiles.mjs FOLDER OUT.png FACTOR
// The camera is FACTOR times the tileset's radius away. The background is magenta. It prints what was drawn, as JSON.
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { chromium } from "playwright-core";

const [folder, picture, factor] = process.argv.slice(2);
const roots = {
  cesium: join(dirname(createRequire(import.meta.url).resolve("cesium/package.json")), "Build/Cesium"),
  site: folder,
};
const PAGE = `<body style="margin:0"><style>canvas{width:256px;height:256px}</style>
<div id="viewer"></div><script src="/cesium/Cesium.js"></script>`;

/** Runs in the page. */
async function draw(factor) {
  const widget = new Cesium.CesiumWidget("viewer", {
    globe: false,
    baseLayer: false,
    skyBox: false,
    skyAtmosphere: false,
    useDefaultRenderLoop: false,
    creditContainer: document.createElement("div"),
    contextOptions: { webgl: { preserveDrawingBuffer: true } },
  });
  widget.scene.backgroundColor = Cesium.Color.MAGENTA;
  widget.scene.rethrowRenderErrors = true;
  const tileset = widget.scene.primitives.add(await Cesium.Cesium3DTileset.fromUrl("/site/tileset.json"));
  const failures = [];
  tileset.tileFailed.addEventListener((failure) => failures.push(failure.message));
  const sphere = tileset.boundingSphere;
  widget.camera.viewBoundingSphere(sphere, new Cesium.HeadingPitchRange(0, -Math.PI / 2, factor * sphere.radius));
  // A tile can ask for its children one frame after it has loaded.
  let quietFrames = 0;
  while (quietFrames < 4) {
    widget.resize();
    widget.render();
    await new Promise((resume) => setTimeout(resume, 20));
    quietFrames = tileset.tilesLoaded ? quietFrames + 1 : 0;
  }
  const place = Cesium.Cartographic.fromCartesian(sphere.center);
  return {
    failures,
    triangles: tileset.statistics.numberOfTrianglesSelected,
    longitude: Cesium.Math.toDegrees(place.longitude),
    latitude: Cesium.Math.toDegrees(place.latitude),
  };
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"],
});
try {
  const page = await browser.newPage({ viewport: { width: 256, height: 256 } });
  // Every request is answered from the disk, so no server is needed and none can leave the machine.
  await page.route("**/*", async (route) => {
    const [, root, ...parts] = new URL(route.request().url()).pathname.split("/");
    if (root === "") return route.fulfill({ contentType: "text/html", body: PAGE });
    const body = Object.hasOwn(roots, root) ? await readFile(join(roots[root], ...parts)).catch(() => null) : null;
    if (body === null) return route.fulfill({ status: 404 });
    return route.fulfill({ body, contentType: parts.at(-1).endsWith(".js") ? "text/javascript" : undefined });
  });
  await page.goto("http://localhost/");
  console.log(JSON.stringify(await page.evaluate(draw, Number(factor))));
  await page.screenshot({ path: picture });
} finally {
  await browser.close();
}
