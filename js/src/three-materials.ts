import * as THREE from "three";

import { isNode } from "./files.js";
import { alphaMode, moveOpacityToGreen, readPixels } from "./three-opacity.js";
import type { Buffers, Material, Point, Texture, Warning } from "./types.js";

/** The property of three.js's material for each map, and whether its pixels are colours. */
const SLOTS = {
  map_Kd: ["map", true],
  map_Ks: ["specularMap", true],
  map_Ke: ["emissiveMap", true],
  map_d: ["alphaMap", false],
  norm: ["normalMap", false],
  bump: ["bumpMap", false],
} as const;

type ImageTexture = THREE.Texture<HTMLImageElement>;

/** Makes the materials that a mesh's triangles use, with their textures. */
export class Materials {
  /** The warnings about textures that could not be loaded. */
  readonly warnings: Warning[] = [];
  readonly #buffers: Buffers;
  readonly #loader: THREE.TextureLoader;
  readonly #address: ((path: string) => string | undefined) | undefined;
  readonly #images = new Map<string, Promise<ImageTexture | undefined>>();
  readonly #alphaModes = new Map<string, ReturnType<typeof alphaMode>>();

  constructor(buffers: Buffers, loader: THREE.TextureLoader, address?: (path: string) => string | undefined) {
    this.#buffers = buffers;
    this.#loader = loader;
    this.#address = address;
  }

  /** Gives the materials by their index. The key null is for faces that have no material. */
  async all(): Promise<Map<number | null, THREE.Material>> {
    const { ranges, materials, textures, texcoords } = this.#buffers;
    const made = new Map<number | null, THREE.MeshPhongMaterial>();
    for (const { material } of ranges) {
      if (!made.has(material)) made.set(material, this.#plain(material === null ? undefined : materials[material]));
    }
    const usable = texcoords.length ? textures.filter((own) => made.has(own.material) && own.keyword in SLOTS) : [];
    await Promise.all(usable.map((own) => this.#apply(own, materials[own.material]!, made.get(own.material)!)));
    return made;
  }

  #plain(given?: Material): THREE.MeshPhongMaterial {
    const { colors, colorSize } = this.#buffers;
    const made = new THREE.MeshPhongMaterial({ name: given?.name ?? "", vertexColors: colors.length > 0 });
    const countsTo255 = given?.Kd?.every(Number.isInteger) && Math.max(...given.Kd) >= 10 && Math.max(...given.Kd) <= 255;
    setColor(made.color, given?.Kd, countsTo255 ? 255 : 1);
    setColor(made.specular, given?.Ks);
    setColor(made.emissive, given?.Ke);
    made.shininess = given?.Ns ?? made.shininess;
    made.opacity = given?.d ?? 1;
    made.transparent = made.opacity < 1 || colorSize === 4;
    made.alphaTest = Number(given?.extra?.alpha_cutoff) || 0;
    made.side = given?.extra?.double_sided === "1" ? THREE.DoubleSide : THREE.FrontSide;
    return made;
  }

  async #apply(texture: Texture, given: Material, made: THREE.MeshPhongMaterial): Promise<void> {
    if (!this.#images.has(texture.path)) this.#images.set(texture.path, this.#image(texture));
    const image = await this.#images.get(texture.path);
    if (!image) return;
    const [slot, isColor] = SLOTS[texture.keyword as keyof typeof SLOTS];
    const options = given.options?.[texture.keyword] ?? "";
    if (slot === "alphaMap" && given.map_d === given.map_Kd) return this.#obeyAlpha(texture.path, image, made);
    const map = slot === "alphaMap" ? asAlphaMap(image, options) : image.clone();
    map.colorSpace = isColor ? THREE.SRGBColorSpace : THREE.NoColorSpace;
    map.wrapS = map.wrapT = /-clamp on/i.test(options) ? THREE.ClampToEdgeWrapping : THREE.RepeatWrapping;
    map.repeat.fromArray(pair(options, "-s", 1));
    map.offset.fromArray(pair(options, "-o", 0));
    made[slot] = map;
    // Exporters leave a grey or black placeholder under a texture, and do not mean to darken it.
    const isXPlane = given.extra?.x_plane === "1";
    if (slot === "map" && !isXPlane && new Set(given.Kd).size === 1) made.color.set(0xffffff);
    if (slot === "emissiveMap" && (isXPlane ? !given.Ke : !given.Ke?.some(Boolean))) made.emissive.set(0xffffff);
    if (slot === "alphaMap" && !made.alphaTest) made.transparent = true;
  }

  /** A `map_d` that is also the `map_Kd`, as in every OBJ8, stands for that image's alpha, which `map` applies already. */
  #obeyAlpha(path: string, { image }: ImageTexture, made: THREE.MeshPhongMaterial): void {
    if (made.alphaTest || made.transparent) return;
    if (!this.#alphaModes.has(path)) {
      const pixels = readPixels(image);
      this.#alphaModes.set(path, pixels ? alphaMode(pixels) : "blend");
    }
    made.transparent = this.#alphaModes.get(path) === "blend";
    made.alphaTest = this.#alphaModes.get(path) === "mask" ? 0.5 : 0;
  }

  async #image({ path, bytes }: Texture): Promise<ImageTexture | undefined> {
    const url = bytes ? URL.createObjectURL(new Blob([bytes as BlobPart])) : this.#address?.(path);
    try {
      if (url) return await this.#loader.loadAsync(url);
    } catch {
      // A texture that fails to load gets the same warning as one that has no address.
    } finally {
      if (url && bytes) URL.revokeObjectURL(url);
    }
    const reason = isNode() ? ", because three.js decodes no images in Node" : "";
    const message = `cannot load the texture ${JSON.stringify(path)}${reason}`;
    this.warnings.push({ kind: "missing-texture", count: 1, file: null, line: null, message });
    return undefined;
  }
}

function asAlphaMap(texture: ImageTexture, options: string): THREE.Texture {
  const pixels = readPixels(texture.image);
  if (!pixels) return texture.clone();
  moveOpacityToGreen(pixels, options);
  const made = new THREE.Texture(pixels);
  made.needsUpdate = true;
  return made;
}

/** A material's colours are linear, as in glTF. */
function setColor(color: THREE.Color, given?: Point, full = 1): void {
  if (given) color.setRGB(...given, THREE.LinearSRGBColorSpace).multiplyScalar(1 / full);
}

/** The u and v of a map's option. */
function pair(options: string, name: string, otherwise: number): number[] {
  const words = options.split(" ");
  const start = words.indexOf(name) + 1;
  const number = (word?: string) => (start && Number.isFinite(Number(word)) ? Number(word) : otherwise);
  return [number(words[start]), number(words[start + 1])];
}
