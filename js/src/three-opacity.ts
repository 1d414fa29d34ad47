/** Reads the opacity in an image, by the rules of objrush's glTF writer. */

const CHANNELS: Record<string, number> = { r: 0, g: 1, b: 2, m: 3 };

/** The image's pixels, or `undefined` where a canvas cannot give them. */
export function readPixels(image: HTMLImageElement): ImageData | undefined {
  try {
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    context?.drawImage(image, 0, 0);
    return context?.getImageData(0, 0, image.width, image.height);
  } catch {
    return undefined;
  }
}

/**
 * Moves the opacity of a `map_d` into green, which three.js reads, and makes the pixels opaque. It is the channel that
 * `-imfchan` names, or else alpha if that varies, or else the luminance.
 */
export function moveOpacityToGreen({ data }: ImageData, options: string): void {
  const named = /-imfchan ([rgbml])/i.exec(options)?.[1]?.toLowerCase();
  const channel = named ? CHANNELS[named] : alphaVaries(data) ? 3 : undefined;
  for (let start = 0; start < data.length; start += 4) {
    const luminance = (54 * data[start]! + 183 * data[start + 1]! + 19 * data[start + 2]!) / 256;
    data[start + 1] = channel === undefined ? luminance : data[start + channel]!;
    data[start + 3] = 255;
  }
}

function alphaVaries(data: Uint8ClampedArray): boolean {
  for (let index = 7; index < data.length; index += 4) {
    if (data[index] !== data[3]) return true;
  }
  return false;
}

/** Whether the image hides nothing, cuts holes, or lets things show through. */
export function alphaMode({ data }: ImageData): "opaque" | "mask" | "blend" {
  let hasHoles = false;
  for (let index = 3; index < data.length; index += 4) {
    if (data[index] === 0) hasHoles = true;
    else if (data[index] !== 255) return "blend";
  }
  return hasHoles ? "mask" : "opaque";
}
