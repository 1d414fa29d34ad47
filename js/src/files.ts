/** Reads files by their paths, which only Node can do. */

import { ObjrushError, tooLarge } from "./error.js";
import { partsWithinReach } from "./reach.js";

/** The little of Node's modules that is used here, so that the package's types do not depend on Node's. */
interface NodeModules {
  "node:fs/promises": {
    readFile(path: string | URL): Promise<Uint8Array<ArrayBuffer>>;
    realpath(path: string): Promise<string>;
    stat(path: string): Promise<{ isFile(): boolean }>;
  };
  "node:path": { dirname(path: string): string; isAbsolute(path: string): boolean; join(...parts: string[]): string; relative(from: string, to: string): string };
  "node:url": { fileURLToPath(url: string | URL): string };
}

/** The name is a variable, so that bundlers for the browser leave the import alone. */
export function nodeModule<Name extends keyof NodeModules>(name: Name): Promise<NodeModules[Name]> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name);
}

/** Whether this is Node. A page in Electron has Node's globals too, but its names are addresses and not paths. */
export function isNode(): boolean {
  const { process } = globalThis as { process?: { versions?: { node?: string } } };
  return process?.versions?.node !== undefined && typeof location === "undefined";
}

/** The path that a string or a `file:` URL stands for in Node. Anything else, and anything in a browser, has none. */
export async function toPath(source: unknown): Promise<string | undefined> {
  if (!isNode() || !(typeof source === "string" || source instanceof URL)) return undefined;
  const text = String(source);
  if (text.startsWith("file:")) return (await nodeModule("node:url")).fileURLToPath(source);
  const isAddress = source instanceof URL || /^(data:|blob:|[a-z][a-z0-9+.-]+:\/\/)/i.test(text);
  return isAddress ? undefined : text;
}

export async function readFile(path: string): Promise<Uint8Array> {
  const files = await nodeModule("node:fs/promises");
  try {
    return await files.readFile(path);
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    if (code === "ERR_FS_FILE_TOO_LARGE") throw tooLarge();
    throw new ObjrushError("io", `${path}: cannot read the file: ${message}`, { file: path });
  }
}

/**
 * Reads a material library that a model in `folder` names, or gives `undefined` if there is no such file. A name that
 * leads out of the model's reach, by its spelling or through a symbolic link, is added to `refused` instead.
 */
export async function readLibrary(folder: string, name: string, refused: Set<string>): Promise<Uint8Array | undefined> {
  const [files, paths] = await Promise.all([nodeModule("node:fs/promises"), nodeModule("node:path")]);
  const parts = partsWithinReach(name);
  if (parts) {
    const realFolder = await files.realpath(folder || ".").catch(() => undefined);
    const real = realFolder && (await files.realpath(paths.join(realFolder, ...parts)).catch(() => undefined));
    // Reading a pipe or a device might never end.
    if (!realFolder || !real || !(await files.stat(real)).isFile()) return undefined;
    const relative = paths.relative(realFolder, real);
    if (!paths.isAbsolute(relative) && partsWithinReach(relative)) return readFile(real).catch(() => undefined);
  }
  refused.add(name);
  return undefined;
}
