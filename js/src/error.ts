export interface Place {
  file?: string | null;
  line?: number | null;
  column?: number | null;
  byteOffset?: number | null;
}

/** Bad input, or too little memory. Its message reads like a compiler's. */
export class ObjrushError extends Error {
  override name = "ObjrushError";
  /** `syntax`, `index`, `unsupported`, `corrupt`, `limit`, `memory`, `strict`, `invalid` or `io`. */
  readonly kind: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;
  readonly byteOffset: number | null;

  constructor(kind: string, message: string, place: Place = {}) {
    super(message);
    this.kind = kind;
    this.file = place.file ?? null;
    this.line = place.line ?? null;
    this.column = place.column ?? null;
    this.byteOffset = place.byteOffset ?? null;
  }
}

export function tooLarge(): ObjrushError {
  const message =
    "the mesh is too large for WebAssembly's memory, which holds at most 4 GiB, and 2 GiB in one array\n" +
    "  help: make it smaller first, with `objrush convert IN OUT --simplify N`";
  return new ObjrushError("memory", message);
}
