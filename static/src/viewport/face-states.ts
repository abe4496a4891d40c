import { DataTexture } from "three";

export const ROW_BITS = 12;
const ROW = 1 << ROW_BITS;

/**
 * A texel a face: its label's slot in red and green, in blue whether it is marked, and in alpha hatched.
 * Marks show what a gesture would paint. Only the changed stretch of each row is uploaded.
 */
export class FaceStates {
  readonly texture: DataTexture;
  private readonly bytes: Uint8Array;
  private readonly first: Int32Array;
  private readonly last: Int32Array;
  private readonly marks: Uint32Array;
  markCount = 0;

  constructor(count: number) {
    const rows = Math.ceil(count / ROW);
    this.bytes = new Uint8Array(rows * ROW * 4);
    this.texture = new DataTexture(this.bytes, ROW, rows);
    this.texture.needsUpdate = true;
    this.first = new Int32Array(rows).fill(2 ** 30);
    this.last = new Int32Array(rows).fill(-1);
    this.marks = new Uint32Array(count);
  }

  slot(face: number): number {
    return this.bytes[face * 4] | (this.bytes[face * 4 + 1] << 8);
  }

  setSlot(face: number, slot: number): void {
    this.bytes[face * 4] = slot & 255;
    this.bytes[face * 4 + 1] = slot >> 8;
    this.touch(face);
  }

  setHatched(face: number, isHatched: boolean): void {
    this.bytes[face * 4 + 3] = isHatched ? 255 : 0;
    this.touch(face);
  }

  mark(face: number): void {
    if (this.bytes[face * 4 + 2]) return;
    this.bytes[face * 4 + 2] = 255;
    this.marks[this.markCount++] = face;
    this.touch(face);
  }

  /** In rising order. */
  marked(): Uint32Array {
    return this.marks.subarray(0, this.markCount).sort();
  }

  clearMarks(): void {
    for (let i = 0; i < this.markCount; i++) {
      this.bytes[this.marks[i] * 4 + 2] = 0;
      this.touch(this.marks[i]);
    }
    this.markCount = 0;
  }

  /** Call before drawing. `whole` is for a GPU that holds nothing yet. */
  flush(whole: boolean): void {
    for (let row = 0; row < this.last.length; row++) {
      if (this.last[row] < 0) continue;
      this.texture.addUpdateRange(this.first[row] * 4, (this.last[row] - this.first[row] + 1) * 4);
      this.texture.needsUpdate = true;
      [this.first[row], this.last[row]] = [2 ** 30, -1];
    }
    if (whole) this.texture.clearUpdateRanges();
  }

  private touch(face: number): void {
    const row = face >> ROW_BITS;
    if (face < this.first[row]) this.first[row] = face;
    if (face > this.last[row]) this.last[row] = face;
  }
}
