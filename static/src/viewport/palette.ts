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
