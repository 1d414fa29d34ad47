import { ObjrushError, type Place, tooLarge } from "./error.js";
import { nodeModule } from "./files.js";
import type { TypedArray } from "./types.js";

interface Exports {
  memory: WebAssembly.Memory;
  add_blob(length: number): number;
  answer(): number;
  reply_address(): number;
  ran_out_of_memory(): number;
}

const TYPES = {
  U8: Uint8Array,
  I8: Int8Array,
  U16: Uint16Array,
  I16: Int16Array,
  U32: Uint32Array,
  I32: Int32Array,
  U64: BigUint64Array,
  I64: BigInt64Array,
  F32: Float32Array,
  F64: Float64Array,
};

/** Where an array is in an engine's memory. */
export type Address = [type: keyof typeof TYPES, start: number, bytes: number];

interface Reply<Result> {
  result: Result;
  error?: Place & { kind: string; message: string };
  refusal?: string;
}

let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(binary: URL | string | BufferSource | WebAssembly.Module): Promise<WebAssembly.Module> {
  if (binary instanceof WebAssembly.Module) return binary;
  const given: URL | string | BufferSource = binary;
  if (!(given instanceof URL) && typeof given !== "string") return WebAssembly.compile(given);
  if (String(given).startsWith("file:")) {
    const { readFile } = await nodeModule("node:fs/promises");
    return WebAssembly.compile(await readFile(new URL(given)));
  }
  const response = await fetch(given);
  if (!response.ok) throw new ObjrushError("io", `cannot fetch ${given}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** Compiles `objrush.wasm` now instead of in the first load, or from another place than beside this module. */
export async function init(binary?: URL | string | BufferSource | WebAssembly.Module): Promise<void> {
  if (binary || !compiled) compiled = compile(binary ?? new URL("./objrush.wasm", import.meta.url));
  try {
    await compiled;
  } catch (error) {
    compiled = undefined;
    throw error;
  }
}

/** The zip crate links wasm-bindgen for the random numbers of encryption, which no load reaches. */
function unusedImports(module: WebAssembly.Module): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = () => {
      throw new Error(`objrush called ${name}; this is a bug`);
    };
  }
  return imports;
}

/** A WebAssembly instance that serves one load. Its memory never shrinks, but the garbage collector frees all of it. */
export class Engine {
  readonly #exports: Exports;
  #blobs = 0;

  private constructor(instance: WebAssembly.Instance) {
    this.#exports = instance.exports as unknown as Exports;
  }

  static async start(): Promise<Engine> {
    await init();
    const module = await compiled!;
    return new Engine(await WebAssembly.instantiate(module, unusedImports(module)));
  }

  /** Copies in the pieces as one blob, and gives its number. */
  add(pieces: Uint8Array[]): number {
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    let address = this.#call(() => this.#exports.add_blob(length));
    if (address === 0) throw tooLarge();
    for (const piece of pieces) {
      new Uint8Array(this.#exports.memory.buffer, address, piece.length).set(piece);
      address += piece.length;
    }
    return this.#blobs++;
  }

  ask<Result>(request: object): Result {
    this.add([new TextEncoder().encode(JSON.stringify(request))]);
    const length = this.#call(() => this.#exports.answer());
    const text = new Uint8Array(this.#exports.memory.buffer, this.#exports.reply_address() >>> 0, length);
    const { result, error, refusal }: Reply<Result> = JSON.parse(new TextDecoder().decode(text));
    if (refusal) throw new TypeError(refusal);
    if (error?.kind === "memory" && !error.message.includes("memory limit")) throw tooLarge();
    if (error) throw new ObjrushError(error.kind, error.message, error);
    return result;
  }

  /** Copies an array out of the instance, so that it can be transferred to another thread. */
  copy([type, start, bytes]: Address): TypedArray {
    try {
      return new TYPES[type](this.#exports.memory.buffer.slice(start, start + bytes));
    } catch (error) {
      throw error instanceof RangeError ? tooLarge() : error;
    }
  }

  /** Gives the result as unsigned, since addresses reach past 2 GiB. */
  #call(work: () => number): number {
    try {
      return work() >>> 0;
    } catch (error) {
      throw this.#exports.ran_out_of_memory() ? tooLarge() : error;
    }
  }
}
