// Must compile against the installed package.

import { type Mesh, ObjrushError, load, loadBuffers } from "objrush";
import { ObjrushLoader } from "objrush/three";
import { Scene } from "three";

export async function use(file: File): Promise<number | null> {
  try {
    const mesh: Mesh = await load(file, { origin: "auto", fetchLibrary: (name) => fetch(name) });
    const { ranges } = await loadBuffers(file.stream());
    await Promise.all([load("scan.obj"), load(new URL("file:///scan.obj"))]);
    new Scene().add(await new ObjrushLoader().setOptions({ weld: true }).loadAsync("scan.stl"));
    // @ts-expect-error: there is no such precision.
    await load(file, { precision: "f16" });
    return mesh.positions.length + ranges.length;
  } catch (error) {
    return error instanceof ObjrushError ? error.line : null;
  }
}
