import type { Runs } from "../../document/patch";
import type { Box, Pixel } from "../records";

export interface RegionData {
  /** Where each run of the page's pixels starts. */
  starts: Uint32Array;
  /** Its region, or 0 for a line. */
  regions: Uint32Array;
}

/** The regions that a page's lines enclose. They only serve previews: the server does the painting. */
export class Regions {
  private readonly runs: Runs[] = [];

  constructor(
    private readonly data: RegionData,
    private readonly columns: number,
    rows: number,
  ) {
    const { starts, regions } = data;
    for (let i = 0; i < starts.length; i++) {
      if (!regions[i]) continue;
      this.runs[regions[i]] ??= [];
      this.runs[regions[i]].push(starts[i], (starts[i + 1] ?? columns * rows) - starts[i]);
    }
  }

  /** Adds those that a line crosses and that lie wholly inside the box. */
  collect(from: Pixel, to: Pixel, box: Box, into: Set<Runs>): void {
    const steps = Math.ceil(Math.hypot(to[0] - from[0], to[1] - from[1])) || 1;
    const crossed = new Set<Runs | undefined>();
    for (let i = 0; i <= steps; i++)
      crossed.add(
        this.at(from[0] + ((to[0] - from[0]) * i) / steps, from[1] + ((to[1] - from[1]) * i) / steps),
      );
    for (const runs of crossed) if (runs && !into.has(runs) && this.isInside(runs, box)) into.add(runs);
  }

  private at(x: number, y: number): Runs | undefined {
    if (x < 0 || x >= this.columns) return undefined;
    const [{ starts, regions }, pixel] = [this.data, Math.floor(y) * this.columns + Math.floor(x)];
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= pixel) low = middle;
      else high = middle;
    }
    return this.runs[regions[low]];
  }

  private isInside(runs: Runs, box: Box): boolean {
    const [left, top, right, bottom] = box.map(Math.round);
    for (let i = 0; i < runs.length; i += 2) {
      const [x, y] = [runs[i] % this.columns, Math.floor(runs[i] / this.columns)];
      if (x <= left || x + runs[i + 1] >= right || y <= top || y + 1 >= bottom) return false;
    }
    return true;
  }
}
