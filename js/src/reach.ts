/** Which files a model may have fetched. A stranger's model can name any address on the server that it comes from. */

import type { Warning } from "./types.js";

const TEXTURE_FOLDERS = ["textures", "tex", "maps", "images", "materials"];

/**
 * The parts of a path from the model's folder, if it leads into that folder, to a file directly in its parent, or into
 * a texture folder beside it.
 */
export function partsWithinReach(path: string): string[] | undefined {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  const [first, second = ".."] = parts;
  if (first !== "..") return parts;
  return second !== ".." && (parts.length === 2 || TEXTURE_FOLDERS.includes(second.toLowerCase())) ? parts : undefined;
}

export function refusalWarnings(paths: Set<string>): Warning[] {
  const [first] = paths;
  if (first === undefined) return [];
  const message = `${JSON.stringify(first)} lies outside the model's folder, so it was not fetched (see the option assetFiles)`;
  return [{ kind: "outside-asset", count: paths.size, file: null, line: null, message }];
}
