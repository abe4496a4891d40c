import { groupByKey } from "./triangles";

export interface SegmentData {
  /** Each face's segment in the finest level. */
  finest: Uint32Array;
  /** For each level in turn, the segment that holds each of the finest. */
  levels: Uint32Array;
}

/** The nested segments of a mesh. Level 0 is the finest. */
export class Segments {
  readonly levelCount: number;
  private readonly finest: Uint32Array;
  private readonly holders: Uint32Array[];
  private readonly faces;
  private readonly children;

  constructor({ finest, levels }: SegmentData) {
    let count = 0;
    for (let face = 0; face < finest.length; face++) if (finest[face] >= count) count = finest[face] + 1;
    this.finest = finest;
    this.levelCount = levels.length / count;
    this.holders = Array.from({ length: this.levelCount }, (_, i) =>
      levels.subarray(i * count, (i + 1) * count),
    );
    this.faces = groupByKey(finest, count);
    this.children = this.holders.map((holder) => groupByKey(holder, count));
  }

  segmentOf(face: number, level: number): number {
    return this.holders[level][this.finest[face]];
  }

  eachFace(segment: number, level: number, visit: (face: number) => void): void {
    const [children, faces] = [this.children[level], this.faces];
    for (let i = children.starts[segment]; i < children.starts[segment + 1]; i++) {
      const child = children.members[i];
      for (let k = faces.starts[child]; k < faces.starts[child + 1]; k++) visit(faces.members[k]);
    }
  }
}
