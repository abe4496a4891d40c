/** The order in which drawings are read. On a sheet that is folded into a booklet, that is not the file's. */

import type { Box } from "../records";

export interface Place {
  page: number;
  box: Box;
}

interface Sheet {
  width: number;
  height: number;
}

/** The least width, in heights, of a sheet with two pages side by side. */
export const DOUBLE_SHEET = 1.3;

export class ReadingOrder {
  /** A booklet's first side has its last page on the left, and on the right the cover, which has no step. */
  readonly isFolded: boolean;

  /** `places` are all drawings that are known to be steps. */
  constructor(
    private readonly sheets: Sheet[],
    places: Place[],
  ) {
    const first = places.filter(({ page }) => page === 0);
    this.isFolded =
      sheets.length % 2 === 0 &&
      sheets.every(({ width, height }) => width > DOUBLE_SHEET * height) &&
      first.length > 0 &&
      first.every(({ box }) => box[2] <= sheets[0].width / 2);
  }

  /** The position of the printed page that holds the place. */
  rankOf({ page, box: [left, , right] }: Place): number {
    if (!this.isFolded) return page;
    const isLeft = left + right < this.sheets[page].width;
    return isLeft === (page % 2 === 0) ? 2 * this.sheets.length - 1 - page : page;
  }

  sorted<T extends Place>(places: T[]): T[] {
    return places.toSorted((a, b) => this.rankOf(a) - this.rankOf(b));
  }
}

/** The last of the steps that comes before a place. */
export function stepBefore<T extends Place>(sheets: Sheet[], steps: T[], place: Place): T | undefined {
  const [order, { box }] = [new ReadingOrder(sheets, [...steps, place]), place];
  return steps.findLast((step) => {
    const [lead, [left, top, , bottom]] = [order.rankOf(place) - order.rankOf(step), step.box];
    return lead ? lead > 0 : (top + bottom) / 2 < box[1] || (top < (box[1] + box[3]) / 2 && left <= box[0]);
  });
}
