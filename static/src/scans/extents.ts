import type { Triangles } from "../viewport/triangles";

/** For each slot, the axis-aligned box around all faces that it has had. It tells cheaply what may touch. */
export class Extents {
  /** Six numbers a slot: the lowest corner, and the highest one negated. */
  private readonly bounds = new Float32Array(65536 * 6).fill(Infinity);

  constructor(private readonly triangles: Triangles) {}

  add(slot: number, face: number): void {
    const { corners } = this.triangles;
    const { bounds } = this;
    for (let i = 0; i < 9; i++) {
      const value = corners[face * 9 + i];
      const at = slot * 6 + (i % 3);
      if (value < bounds[at]) bounds[at] = value;
      if (-value < bounds[at + 3]) bounds[at + 3] = -value;
    }
  }

  /** Whether two slots' boxes come within a gap of each other, in the mesh's unit. */
  meet(a: number, b: number, gap: number): boolean {
    const { bounds } = this;
    for (let k = 0; k < 3; k++) {
      if (bounds[a * 6 + k] + bounds[b * 6 + 3 + k] > gap) return false;
      if (bounds[b * 6 + k] + bounds[a * 6 + 3 + k] > gap) return false;
    }
    return true;
  }
}
