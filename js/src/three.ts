import * as THREE from "three";

import { ObjrushError } from "./error.js";
import { isNode, readFile, readLibrary, toPath } from "./files.js";
import { loadBuffers } from "./index.js";
import { partsWithinReach, refusalWarnings } from "./reach.js";
import { Materials } from "./three-materials.js";
import type { Buffers, Contents, Options, Range, Source } from "./types.js";

/**
 * Loads any of objrush's formats as a group: a `Mesh` for each object and group, and `LineSegments` and `Points` where
 * the file has them. Material libraries and textures are fetched from beside the model. In Node, a model can be a
 * path, and textures are left out with a warning, because three.js cannot decode images there.
 */
export class ObjrushLoader extends THREE.Loader<THREE.Group> {
  options: Options = {};

  setOptions(options: Options): this {
    this.options = options;
    return this;
  }

  override load(
    url: string,
    onLoad: (group: THREE.Group) => void,
    onProgress?: (event: ProgressEvent) => void,
    onError: (error: unknown) => void = console.error,
  ): void {
    const folder = this.resourcePath || THREE.LoaderUtils.extractUrlBase(this.path + url);
    const name = url.startsWith("data:") ? undefined : url.replace(/[?#].*/, "").replace(/.*\//, "");
    // The manager waits for the parsing too, and not only for the download.
    this.manager.itemStart(url);
    this.#fetch(this.path + url, onProgress)
      .then((bytes) => this.parseAsync(bytes, folder, name))
      .then(onLoad, (error) => {
        this.manager.itemError(url);
        onError(error);
      })
      .finally(() => this.manager.itemEnd(url));
  }

  /** Libraries and textures are fetched from `folder`, or else from the resource path. With neither, none is fetched. */
  async parseAsync(source: Source, folder = this.resourcePath || undefined, name?: string): Promise<THREE.Group> {
    const refused = new Set<string>();
    const address = (path: string) => {
      const parts = partsWithinReach(path);
      if (!parts) refused.add(path);
      return parts && folder + parts.map(encodeURIComponent).join("/");
    };
    const localFolder = await toPath(folder);
    const fetchLibrary = (path: string) => {
      if (localFolder !== undefined) return readLibrary(localFolder, path, refused);
      const url = address(path);
      return url === undefined ? undefined : this.#fetch(url).catch(() => undefined);
    };
    const canFetch = folder !== undefined;
    const buffers = await loadBuffers(source, { name, fetchLibrary: canFetch ? fetchLibrary : undefined, ...this.options });

    const textures = new THREE.TextureLoader(this.manager).setCrossOrigin(this.crossOrigin);
    const materials = new Materials(buffers, textures, canFetch ? address : undefined);
    const group = assemble(buffers, await materials.all());
    // three.js multiplies matrices in f64, so the model can stand at its true place without losing digits.
    if (buffers.tookOrigin && !this.options.origin) group.position.fromArray(buffers.origin!);
    group.userData = { origin: buffers.origin, crs: buffers.crs, warnings: [...buffers.warnings, ...materials.warnings, ...refusalWarnings(refused)] };
    return group;
  }

  #fetch(url: string, onProgress?: (event: ProgressEvent) => void): Promise<Contents> {
    if (isNode()) return this.#fetchInNode(this.manager.resolveURL(url));
    const loader = new THREE.FileLoader(this.manager);
    loader.setResponseType("arraybuffer").setRequestHeader(this.requestHeader).setWithCredentials(this.withCredentials);
    return loader.loadAsync(url, onProgress) as Promise<ArrayBuffer>;
  }

  /** The `FileLoader` of three.js reads no paths, and needs `ProgressEvent`, which Node lacks. */
  async #fetchInNode(url: string): Promise<Contents> {
    const path = await toPath(url);
    if (path !== undefined) return readFile(path);
    const response = await fetch(url, { headers: this.requestHeader });
    if (!response.ok) throw new ObjrushError("io", `cannot fetch ${url}: status ${response.status}`);
    return response.arrayBuffer();
  }
}

/** Files hold sRGB, and three.js wants vertex colours linear. */
function linearize(colors: Float32Array, size: number): Float32Array {
  const ofBytes = Float32Array.from({ length: 256 }, (_, byte) => toLinear(byte / 255));
  for (let start = 0; start < colors.length; start += size) {
    for (let index = start; index < start + 3; index++) {
      const value = colors[index]!;
      const byte = Math.round(value * 255);
      colors[index] = (Math.abs(value * 255 - byte) < 0.01 ? ofBytes[byte] : undefined) ?? toLinear(value);
    }
  }
  return colors;
}

function toLinear(value: number): number {
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

function assemble(buffers: Buffers, materials: Map<number | null, THREE.Material>): THREE.Group {
  const attributes = Object.entries({
    position: new THREE.BufferAttribute(buffers.positions, 3),
    normal: new THREE.BufferAttribute(buffers.normals, 3),
    uv: new THREE.BufferAttribute(buffers.texcoords, 2),
    color: new THREE.BufferAttribute(linearize(buffers.colors, buffers.colorSize), buffers.colorSize),
  });
  // All geometries share the vertices, which are uploaded once.
  const geometry = (indices?: Uint16Array | Uint32Array) => {
    const made = new THREE.BufferGeometry();
    for (const [name, attribute] of attributes) if (attribute.count) made.setAttribute(name, attribute);
    return indices ? made.setIndex(new THREE.BufferAttribute(indices, 1)) : made;
  };

  const meshOf = (ranges: Range[]): THREE.Mesh => {
    const own = geometry(indicesOf(ranges, buffers.indices));
    own.boundingBox = boundsOf(ranges);
    own.boundingSphere = own.boundingBox.getBoundingSphere(new THREE.Sphere());
    const used = ranges.map((range) => materials.get(range.material)!);
    let start = 0;
    for (const [index, { count }] of ranges.entries()) {
      own.addGroup(start, count, index);
      start += count;
    }
    const mesh = new THREE.Mesh(own, used.length > 1 ? used : used[0]);
    mesh.name = ranges[0]!.group ?? ranges[0]!.object ?? "";
    return mesh;
  };

  const group = new THREE.Group();
  for (const [name, ranges] of groupedBy(buffers.ranges, "object")) {
    let parent = group;
    if (name !== null && ranges.some((range) => range.group !== null)) {
      parent = new THREE.Group();
      parent.name = name;
      group.add(parent);
    }
    for (const part of groupedBy(ranges, "group").values()) parent.add(meshOf(part));
  }

  const vertexColors = buffers.colors.length > 0;
  if (buffers.segments.length) {
    group.add(new THREE.LineSegments(geometry(buffers.segments), new THREE.LineBasicMaterial({ vertexColors })));
  }
  if (buffers.points.length || (buffers.positions.length && !group.children.length)) {
    const material = new THREE.PointsMaterial({ vertexColors, size: 1, sizeAttenuation: false });
    group.add(new THREE.Points(geometry(buffers.points.length ? buffers.points : undefined), material));
  }
  return group;
}

function groupedBy(ranges: Range[], label: "object" | "group"): Map<string | null, Range[]> {
  const grouped = new Map<string | null, Range[]>();
  for (const range of ranges) {
    if (!grouped.has(range[label])) grouped.set(range[label], []);
    grouped.get(range[label])!.push(range);
  }
  return grouped;
}

/** Joins the indices of the ranges. It makes no copy if they are adjacent already. */
function indicesOf(ranges: Range[], all: Uint16Array | Uint32Array): Uint16Array | Uint32Array {
  const total = ranges.reduce((sum, range) => sum + range.count, 0);
  const first = ranges[0]!.start;
  const span = all.subarray(first, first + total);
  if (ranges.every(({ start, count }) => start >= first && start + count <= first + total)) return span;
  const joined = span.slice();
  let offset = 0;
  for (const { start, count } of ranges) {
    joined.set(all.subarray(start, start + count), offset);
    offset += count;
  }
  return joined;
}

function boundsOf(ranges: Range[]): THREE.Box3 {
  const box = new THREE.Box3();
  for (const corner of ranges.flatMap((range) => range.bounds ?? [])) box.expandByPoint(new THREE.Vector3(...corner));
  return box;
}
