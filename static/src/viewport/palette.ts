import { Color, DataTexture, SRGBColorSpace } from "three";

export type Rgb = readonly [number, number, number];

/** How a label's faces are drawn. The shaders know these numbers. */
export const Look = { hidden: 0, bare: 1, tinted: 2, active: 3, locked: 4, proposed: 5 } as const;
export type Look = (typeof Look)[keyof typeof Look];

/** A colour and a look for each slot. */
export class Palette {
  private readonly bytes = new Uint8Array(256 * 256 * 4).fill(Look.bare);
  readonly texture = new DataTexture(this.bytes, 256, 256);

  constructor() {
    this.texture.needsUpdate = true;
  }

  set(slot: number, color: Rgb, look: Look): void {
    this.bytes.set([...color, look], slot * 4);
    this.texture.needsUpdate = true;
  }

  isHidden(slot: number): boolean {
    return this.bytes[slot * 4 + 3] === Look.hidden;
  }
}

export function css([red, green, blue]: Rgb): string {
  return `rgb(${red} ${green} ${blue})`;
}

export function fromHsl(hue: number, saturation: number, lightness: number): Rgb {
  const hex = new Color().setHSL(hue % 1, saturation, lightness, SRGBColorSpace).getHex();
  return [hex >> 16, (hex >> 8) & 255, hex & 255];
}

/** Coordinates in which distance tells how different two colours look. */
export function toOklab([red, green, blue]: Rgb): number[] {
  const { r, g, b } = new Color().setRGB(red / 255, green / 255, blue / 255, SRGBColorSpace);
  const l = Math.cbrt(0.4122 * r + 0.5363 * g + 0.0514 * b);
  const m = Math.cbrt(0.2119 * r + 0.6807 * g + 0.1074 * b);
  const s = Math.cbrt(0.0883 * r + 0.2817 * g + 0.63 * b);
  return [
    0.2105 * l + 0.7936 * m - 0.0041 * s,
    1.978 * l - 2.4286 * m + 0.4506 * s,
    0.0259 * l + 0.7828 * m - 0.8087 * s,
  ];
}
