import { type Address, Engine } from "./engine.js";
import { nodeModule, readFile, readLibrary, toPath } from "./files.js";
import { refusalWarnings } from "./reach.js";
import { collect } from "./source.js";
import type { Buffers, Description, Mesh, Options, Source, Texture, TypedArray } from "./types.js";

export { init } from "./engine.js";
export { ObjrushError } from "./error.js";
export type * from "./types.js";

/** Stands where a corner has no texture coordinate or no normal. */
export const NO_INDEX = 0xffffffff;
/** A file can name any number of libraries, and each costs a request. */
const MOST_FETCHED = 256;

interface LibraryReply {
  missingLibraries: string[];
  /** Whether the file cannot be read as long as these are missing. */
  hasFailed?: boolean;
}

interface Described extends LibraryReply, Omit<Description, "materials" | "textures"> {
  /** The materials, as JSON text. */
  materials: string;
  textures: (Omit<Texture, "bytes"> & { bytes: Address | null })[];
  arrays: [name: string, address: Address][];
}

/** Runs a task on any source. A path is read here, and so are the libraries beside it. */
async function run<Result extends Described>(task: string, source: Source, given: Options): Promise<[Engine, Result]> {
  const path = await toPath(source);
  if (path === undefined) return runOnContents(task, source, given);
  const folder = (await nodeModule("node:path")).dirname(path);
  const refused = new Set<string>();
  const { name = path, fetchLibrary = (library: string) => readLibrary(folder, library, refused) } = given;
  const [engine, result] = await runOnContents<Result>(task, await readFile(path), { ...given, name, fetchLibrary });
  result.warnings.push(...refusalWarnings(refused));
  return [engine, result];
}

/** Runs a task, once the libraries that the file names have been fetched. */
async function runOnContents<Result extends Described>(task: string, source: Source, given: Options): Promise<[Engine, Result]> {
  const { name = (source as Partial<File> | null)?.name, assetFiles = {}, fetchLibrary, ...rest } = given;
  const options = Object.fromEntries(Object.entries(rest).filter(([, value]) => value != null));
  const pieces = await collect(source, "source");
  const engine = await Engine.start();
  engine.add(pieces.splice(0));

  const blobs = new Map<string, number>();
  for (const [file, contents] of Object.entries(assetFiles)) {
    const bytes = typeof contents === "string" ? new TextEncoder().encode(contents) : contents;
    blobs.set(file, engine.add(await collect(bytes, `assetFiles[${JSON.stringify(file)}]`)));
  }
  const ask = (task: string) => engine.ask<Result>({ task, name, options, files: Object.fromEntries(blobs) });
  if (!fetchLibrary) return [engine, ask(task)];

  const tried = new Set<string>();
  const fetchAny = async ({ missingLibraries }: LibraryReply): Promise<boolean> => {
    const before = blobs.size;
    for (const library of missingLibraries) {
      if (tried.has(library) || tried.size === MOST_FETCHED) continue;
      tried.add(library);
      const found = await fetchLibrary(library);
      if (found) blobs.set(library, engine.add(await collect(found, "what fetchLibrary returns")));
    }
    return blobs.size > before;
  };
  let early = ask("libraries");
  while ((await fetchAny(early)) && early.hasFailed) early = ask("libraries");
  let result = ask(task);
  // Only a library that is named far down the file costs a second parse.
  while (await fetchAny(result)) result = ask(task);
  return [engine, result];
}

function described(engine: Engine, { format, origin, crs, warnings, materials, textures }: Described): Description {
  const copies = new Map<string, Uint8Array>();
  const copy = (path: string, address: Address) => {
    if (!copies.has(path)) copies.set(path, engine.copy(address) as Uint8Array);
    return copies.get(path) ?? null;
  };
  return {
    format,
    origin,
    crs,
    warnings,
    materials: JSON.parse(materials),
    textures: textures.map((own) => ({ ...own, bytes: own.bytes && copy(own.path, own.bytes) })),
  };
}

/** Copies of the arrays of a reply. One that it lacks is empty. */
class Arrays {
  readonly all: Map<string, TypedArray>;

  constructor(engine: Engine, { arrays }: Described) {
    this.all = new Map(arrays.map(([name, address]) => [name, engine.copy(address)]));
  }

  floats(name: string): Float32Array {
    return (this.all.get(name) as Float32Array | undefined) ?? new Float32Array();
  }

  indices(name: string): Uint32Array {
    return (this.all.get(name) as Uint32Array | undefined) ?? new Uint32Array();
  }

  withPrefix(prefix: string): Map<string, TypedArray> {
    const chosen = [...this.all].filter(([name]) => name.startsWith(prefix));
    return new Map(chosen.map(([name, array]) => [name.slice(prefix.length), array]));
  }
}

/** Loads a mesh or a point cloud in any `Format`, plain, gzipped or zipped. */
export async function load(source: Source, options: Options = {}): Promise<Mesh> {
  const [engine, reply] = await run<Described & Pick<Mesh, "runs">>("mesh", source, options);
  const arrays = new Arrays(engine, reply);
  return {
    ...described(engine, reply),
    positions: arrays.floats("positions"),
    texcoords: arrays.floats("texcoords"),
    normals: arrays.floats("normals"),
    colors: arrays.floats("colors"),
    alphas: arrays.floats("alphas"),
    positionIndices: arrays.indices("position_indices"),
    texcoordIndices: arrays.indices("texcoord_indices"),
    normalIndices: arrays.indices("normal_indices"),
    faceSizes: arrays.indices("face_sizes"),
    positionProperties: arrays.withPrefix("position_property."),
    faceProperties: arrays.withPrefix("face_property."),
    runs: reply.runs,
    arrays: arrays.all,
  };
}

/** Like `load`, and gives triangles with one index a corner, as WebGL and WebGPU want them. */
export async function loadBuffers(source: Source, options: Options = {}): Promise<Buffers> {
  const [engine, reply] = await run<Described & Pick<Buffers, "ranges" | "colorSize" | "tookOrigin">>(
    "buffers",
    source,
    options,
  );
  const arrays = new Arrays(engine, reply);
  return {
    ...described(engine, reply),
    positions: arrays.floats("positions"),
    texcoords: arrays.floats("texcoords"),
    normals: arrays.floats("normals"),
    colors: arrays.floats("colors"),
    tookOrigin: reply.tookOrigin,
    colorSize: reply.colorSize,
    indices: arrays.indices("indices"),
    ranges: reply.ranges,
    segments: arrays.indices("segments"),
    points: arrays.indices("points"),
  };
}
