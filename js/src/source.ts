import { ObjrushError, tooLarge } from "./error.js";
import type { Bytes, Contents } from "./types.js";

/** The most that Rust can hold in one piece with 32-bit addresses. */
const LARGEST = 2 ** 31 - 1;

function isBytes(value: unknown): value is Bytes {
  return ArrayBuffer.isView(value) || Object.prototype.toString.call(value) === "[object ArrayBuffer]";
}

function view(bytes: Bytes): Uint8Array {
  return ArrayBuffer.isView(bytes) ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength) : new Uint8Array(bytes);
}

/** Not every browser can iterate over a web stream. */
async function* read(stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}

function pieces(source: Contents | string | URL, name: string): Iterable<Bytes> | AsyncIterable<unknown> {
  if (isBytes(source)) return [source];
  if (source instanceof Blob) {
    if (source.size > LARGEST) throw tooLarge();
    return read(source.stream());
  }
  if (source instanceof Response) {
    if (!source.ok) throw new ObjrushError("io", `cannot fetch ${source.url}: status ${source.status}`);
    return source.body ? read(source.body) : [];
  }
  if (source instanceof ReadableStream) return read(source);
  if (typeof source === "string" || source instanceof URL) {
    const hint = "fetch an address, and pass text through TextEncoder; only Node takes a path as the source";
    throw new TypeError(`${name} must be bytes, a Blob, a Response or a stream, not ${typeof source === "string" ? "string" : "URL"}; ${hint}`);
  }
  if (Symbol.asyncIterator in Object(source)) return source;
  throw new TypeError(`${name} must be bytes, a Blob, a Response or a stream, not ${typeof source}`);
}

/** All the bytes of a source, in the pieces that they came in. `name` is the argument's, for messages. */
export async function collect(source: Contents | string | URL, name: string): Promise<Uint8Array[]> {
  const collected = [];
  let size = 0;
  for await (const piece of pieces(source, name)) {
    if (!isBytes(piece)) throw new TypeError(`${name} must yield bytes, not ${typeof piece}`);
    size += piece.byteLength;
    if (size > LARGEST) throw tooLarge();
    // A stream may fill the same memory again.
    collected.push(piece === source ? view(piece) : view(piece).slice());
  }
  return collected;
}
