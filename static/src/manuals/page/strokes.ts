import { extendRuns, type Runs } from "../../document/patch";
import { apart, type Box, inBox, type Pixel, squaredToLine } from "../records";

export interface StrokeData {
  points: Float32Array;
  starts: Uint32Array;
}

/**
 * A page's strokes, divided where they have been cut. Bit i runs from point i to the next; the last point
 * of a drawn stroke starts no bit, but is labelled like one.
 */
export class Strokes {
  readonly count: number;
  readonly points: Float32Array;
  /** Each stroke's first bit, then the number of bits. */
  private readonly starts: Uint32Array;
  /** For each bit, the point that it ends at. */
  private readonly ends: Uint32Array;
  /** For each point, the next one that is not on a straight line with it. */
  private readonly bends: Uint32Array;
  private readonly boxes: Float32Array;

  constructor({ points, starts }: StrokeData, cuts: number[]) {
    const length = points.length / 2;
    this.points = points;
    this.starts = Uint32Array.from(new Set([...starts, ...cuts.filter((bit) => bit < length)])).sort();
    this.count = this.starts.length - 1;
    this.ends = new Uint32Array(length).map((_, bit) => bit + 1);
    for (const start of starts.subarray(1)) this.ends[start - 1] = start - 1;
    this.bends = this.ends.slice();
    for (let i = length - 3; i >= 0; i--) {
      const far = this.bends[i + 1];
      if (this.ends[i] === i || far === i + 1) continue;
      const off = squaredToLine(
        points[2 * i + 2],
        points[2 * i + 3],
        points[2 * i],
        points[2 * i + 1],
        points[2 * far],
        points[2 * far + 1],
      );
      if (off < 1e-6) this.bends[i] = far;
    }
    const boxes = new Float32Array(4 * this.count);
    for (let stroke = 0; stroke < this.count; stroke++) {
      let [left, top, right, bottom] = [1e9, 1e9, -1e9, -1e9];
      for (let i = this.starts[stroke], last = this.lastPoint(stroke); i <= last; i++) {
        left = Math.min(left, points[2 * i]);
        right = Math.max(right, points[2 * i]);
        top = Math.min(top, points[2 * i + 1]);
        bottom = Math.max(bottom, points[2 * i + 1]);
      }
      boxes.set([left, top, right, bottom], 4 * stroke);
    }
    this.boxes = boxes;
  }

  point(index: number): Pixel {
    return [this.points[2 * index], this.points[2 * index + 1]];
  }

  /** Visits each stroke within reach of a point, with its nearest bit and that bit's squared distance. */
  near([x, y]: Pixel, reach: number, visit: (stroke: number, bit: number, squared: number) => void): void {
    const { boxes: b, points: p, starts, ends } = this;
    for (let stroke = 0, i = 0; stroke < this.count; stroke++, i += 4) {
      if (x < b[i] - reach || y < b[i + 1] - reach || x > b[i + 2] + reach || y > b[i + 3] + reach) continue;
      let least = reach * reach;
      let nearest = -1;
      for (let bit = starts[stroke]; bit < starts[stroke + 1]; bit++) {
        const squared = squaredToLine(
          x,
          y,
          p[2 * bit],
          p[2 * bit + 1],
          p[2 * ends[bit]],
          p[2 * ends[bit] + 1],
        );
        if (squared < least) [least, nearest] = [squared, bit];
      }
      if (nearest >= 0) visit(stroke, nearest, least);
    }
  }

  nearest(at: Pixel, reach: number): { stroke: number; bit: number } | undefined {
    let best: { stroke: number; bit: number; squared: number } | undefined;
    this.near(at, reach, (stroke, bit, squared) => {
      if (!best || squared < best.squared) best = { stroke, bit, squared };
    });
    return best;
  }

  /** The nearest end of a stroke, or sharp corner of one. */
  corner(at: Pixel, reach: number): Pixel | undefined {
    let best: Pixel | undefined;
    this.near(at, reach, (stroke) => {
      for (let first = this.starts[stroke], last = this.lastPoint(stroke), i = first; i <= last; i++) {
        const here = this.point(i);
        if (apart(here, at) >= (best ? apart(best, at) : reach)) continue;
        if (i === first || i === last) best = here;
        else {
          const [before, after] = [this.point(i - 1), this.point(i + 1)];
          if (apart(before, after) < 0.93 * (apart(before, here) + apart(here, after))) best = here;
        }
      }
    });
    return best;
  }

  /** Those that lie wholly in the box, and in the mask of the page's pixels if there is one. */
  inside([left, top, right, bottom]: Box, mask?: { pixels: ArrayLike<number>; columns: number }): number[] {
    const { boxes: b, points: p } = this;
    const found = [];
    for (let stroke = 0, i = 0; stroke < this.count; stroke++, i += 4) {
      let isIn = b[i] >= left && b[i + 1] >= top && b[i + 2] <= right && b[i + 3] <= bottom;
      for (let bit = this.starts[stroke]; mask && isIn && bit < this.starts[stroke + 1]; bit++)
        isIn = mask.pixels[Math.floor(p[2 * bit + 1]) * mask.columns + Math.floor(p[2 * bit])] !== 0;
      if (isIn) found.push(stroke);
    }
    return found;
  }

  /** Those bits of the strokes that are in the box and are `wanted`. */
  bitsOf(strokes: Iterable<number>, box: Box, wanted: (bit: number) => boolean): Runs {
    const { points, starts } = this;
    const runs: Runs = [];
    for (const stroke of Uint32Array.from(strokes).sort()) {
      for (let bit = starts[stroke]; bit < starts[stroke + 1]; bit++)
        if (inBox(box, points[2 * bit], points[2 * bit + 1]) && wanted(bit)) extendRuns(runs, bit);
    }
    return runs;
  }

  /** For drawing. `coarseness` is a length below which detail may be left out. */
  path(runs: Runs, coarseness = 0): Path2D {
    const { points: p, ends, bends } = this;
    const path = new Path2D();
    let [x, y] = [-1e9, -1e9];
    for (let run = 0; run < runs.length; run += 2) {
      const end = runs[run] + runs[run + 1];
      for (let bit = runs[run], isNew = true; bit < end;) {
        if (ends[bit] === bit) {
          bit++;
          isNew = true;
          continue;
        }
        if (isNew && Math.abs(p[2 * bit] - x) + Math.abs(p[2 * bit + 1] - y) > coarseness) {
          x = p[2 * bit];
          y = p[2 * bit + 1];
          path.moveTo(x, y);
        }
        isNew = false;
        bit = Math.min(bends[bit], end);
        if (Math.abs(p[2 * bit] - x) + Math.abs(p[2 * bit + 1] - y) < coarseness) continue;
        x = p[2 * bit];
        y = p[2 * bit + 1];
        path.lineTo(x, y);
      }
    }
    return path;
  }

  private lastPoint(stroke: number): number {
    return this.ends[this.starts[stroke + 1] - 1];
  }
}
