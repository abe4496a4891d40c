import { signal } from "@preact/signals";
import { api } from "../../api";
import type { Op } from "../../document/patch";
import { type Manual, PAGES, PATH } from "../manual";
import { add, inBox } from "../records";
import { type Place, ReadingOrder } from "./reading-order";

function holds(place: Place, { page, box: [left, top, right, bottom] }: Place): boolean {
  return page === place.page && inBox(place.box, (left + right) / 2, (top + bottom) / 2);
}

/** Records that a place is no step, so that nobody is offered it again. */
export function skipping({ page, box }: Place): Op {
  return add("skip", { page, box });
}

/** The boxes around the numbered drawings, and which of them may still be steps that join parts. */
export class StepOffers {
  /** The page that is being searched for numbers, counted from 1; 0 if none is. */
  readonly reading = signal(0);
  private readonly found = signal<Place[]>([]);
  /** Those in which the server saw nothing new. */
  private readonly passed = signal<Place[]>([]);

  constructor(private readonly manual: Manual) {}

  get order(): ReadingOrder {
    return new ReadingOrder(PAGES, [...this.manual.steps, ...this.found.value]);
  }

  get unmarked(): Place[] {
    return this.found.value.filter((place) => !this.manual.steps.some((step) => holds(place, step)));
  }

  get open(): Place[] {
    return this.unmarked.filter((place) => !this.whyLeftOut(place));
  }

  whyLeftOut(place: Place): string | undefined {
    const { steps, roots } = this.manual.plan.value;
    if (this.manual.rows("skip").some((skip) => holds(place, skip))) return "Skipped";
    if (this.passed.value.includes(place)) return "Nothing new is joined";
    return steps.length && roots.length === 1 ? "All parts are joined" : undefined;
  }

  pass(place: Place): void {
    this.passed.value = [...this.passed.value, place];
  }

  clear(): void {
    [this.found.value, this.passed.value, this.reading.value] = [[], [], 0];
  }

  /** Whether it got through all pages, without being cleared meanwhile. */
  async find(): Promise<boolean> {
    const found: Place[] = [];
    try {
      for (const page of PAGES.keys()) {
        this.reading.value = page + 1;
        const { boxes } = await api("GET", `${PATH}pages/${page}/steps/`);
        if (!this.reading.value) return false;
        found.push(...boxes.map((box) => ({ page, box })));
      }
    } finally {
      this.reading.value = 0;
    }
    [this.found.value, this.passed.value] = [new ReadingOrder(PAGES, found).sorted(found), []];
    return true;
  }
}
