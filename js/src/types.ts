/** A mesh's file: its contents or, in Node, its path or `file:` URL. */
export type Source = Contents | string | URL;
/** Bytes, or anything that yields them: a `File`, a `fetch` response, a web stream or a Node stream. */
export type Contents = Bytes | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;
export type Bytes = ArrayBuffer | ArrayBufferView;

export type Format = "wavefront" | "obj8" | "dump" | "ply" | "stl" | "off" | "points" | "las" | "e57" | "ptx" | "pcd" | "gltf";
export type Point = [x: number, y: number, z: number];

export interface Options {
  /** The file's name, for messages and for formats that only an extension tells. Default: the path, or the name of a `File`. */
  name?: string;
  /** Material libraries and textures, under the names that the model uses. */
  assetFiles?: Record<string, Bytes | string>;
  /**
   * Gets a material library or a glTF buffer that is not among `assetFiles`, or gives `undefined` if there is none. By
   * default, those of a path are read from its folder.
   */
  fetchLibrary?: (name: string) => Promise<Contents | undefined> | Contents | undefined;
  /** The type of a mesh's positions. Default: `auto`, which is f64 for a mesh far from 0, and otherwise f32. */
  precision?: "auto" | "f32" | "f64";
  /** Subtracted from the positions. Tiles that are loaded with the same point line up. */
  origin?: "auto" | Point;
  /** The coordinate system that the positions are in, such as `EPSG:32632`. Nothing is reprojected. */
  crs?: string | number;
  /** The written value of full brightness. */
  colorScale?: "auto" | 1 | 255 | 65535;
  without?: ("texcoords" | "normals" | "colors")[];
  /** Makes a warning an error. */
  strict?: boolean;
  /** Drops bad elements with a warning instead of failing. */
  skipInvalid?: boolean;
  /** Fails a load whose arrays pass this many bytes. */
  memoryLimit?: number;
  loadMaterials?: boolean;
  inputFormat?: Format;
  /** The mesh to read, in a zip that has several. */
  entry?: string;
  /** The names of the columns of point text. */
  columns?: string[];
  /** The encoding of names and paths, as a WHATWG label such as `shift_jis`. */
  encoding?: string;
  /** Keeps what lies in this box. */
  crop?: [least: Point, greatest: Point];
  /** Joins equal positions. */
  weld?: boolean;
  scale?: number;
  /** The input's up axis. */
  up?: "y" | "z";
  /** The result's up axis. */
  toUp?: "y" | "z";
  /** X-Plane: the level of detail, the datarefs' values, and the conditions that hold. */
  lod?: number;
  datarefs?: Record<string, number>;
  conditions?: Record<string, boolean>;
  /** `scalar` uses no SIMD, and gives the same result. */
  backend?: "auto" | "simd128" | "scalar";
}

export type TypedArray =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

/** Properties go by their MTL keywords. */
export interface Material {
  name: string;
  /** How many faces have it. */
  faces: number;
  /** The opacity. */
  d: number;
  /** Linear, as are `Ks` and `Ke`. */
  Kd?: Point;
  Ks?: Point;
  Ke?: Point;
  Ns?: number;
  illum?: number;
  map_Kd?: string;
  /** The options of maps, such as `-s 2 2`. */
  options?: Record<string, string>;
  /** Keywords that MTL does not define. */
  extra?: Record<string, string>;
  [keyword: string]: unknown;
}

/** One map of one material. */
export interface Texture {
  material: number;
  keyword: string;
  /** The image's path, relative to the model's folder. */
  path: string;
  /** The image file, if it is in the archive or among `assetFiles`. */
  bytes: Uint8Array | null;
}

/** All occurrences of one kind of oddity, described by the first. */
export interface Warning {
  kind: string;
  count: number;
  file: string | null;
  line: number | null;
  message: string;
}

export interface Description {
  format: Format;
  /** What was subtracted from the positions. */
  origin: Point | null;
  /** The coordinate system of the positions with the origin added, such as `EPSG:32632` or WKT. */
  crs: string | null;
  /** In order of first use. */
  materials: Material[];
  textures: Texture[];
  warnings: Warning[];
}

/** Consecutive faces that share a name. */
export interface Run {
  start: number;
  count: number;
  name: string | null;
}

/** A mesh as its file has it. Arrays are flat, and empty if the file does not use them. Indices count from 0. */
export interface Mesh extends Description {
  positions: Float32Array | Float64Array;
  texcoords: Float32Array;
  normals: Float32Array;
  /** Three a position, from 0 to 1. */
  colors: Float32Array;
  alphas: Float32Array;
  /** The position of each corner of the faces. */
  positionIndices: Uint32Array;
  /** The texture coordinate of each corner, or `NO_INDEX` where it has none. */
  texcoordIndices: Uint32Array;
  normalIndices: Uint32Array;
  /** The number of corners of each face. Empty if every face is a triangle. */
  faceSizes: Uint32Array;
  positionProperties: Map<string, TypedArray>;
  faceProperties: Map<string, TypedArray>;
  runs: Record<"object" | "group" | "material" | "smoothing", Run[]>;
  /** Every array that has entries, under its name in a dump. */
  arrays: Map<string, TypedArray>;
}

/** The indices of one draw call. */
export interface Range {
  start: number;
  count: number;
  object: string | null;
  group: string | null;
  /** An index into `materials`. */
  material: number | null;
  /** The bounds of the vertices that it uses, or null if none is finite. */
  bounds: [least: Point, greatest: Point] | null;
}

/** A mesh ready to draw. Each vertex array is empty or has one row a vertex. */
export interface Buffers extends Description {
  /** Whether the buffers took the `origin` by themselves, because f32 would have rounded the mesh's coordinates. */
  tookOrigin: boolean;
  positions: Float32Array;
  texcoords: Float32Array;
  /** Computed if the faces have none. */
  normals: Float32Array;
  /** From 0 to 1, with an opacity if `colorSize` is 4. */
  colors: Float32Array;
  colorSize: 3 | 4;
  /** Three a triangle. */
  indices: Uint16Array | Uint32Array;
  ranges: Range[];
  /** Two vertices a line segment. */
  segments: Uint32Array;
  /** The vertices that the file marks as points. A point cloud marks none. */
  points: Uint32Array;
}
