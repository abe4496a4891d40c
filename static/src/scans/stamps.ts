import { computed, type ReadonlySignal } from "@preact/signals";
import type { Label } from "./labels";
import type { Scan } from "./scan";

/** For each slot, the sum of a hash of its faces' numbers, modulo 2**32, as in the server's `stamps_of`. */
export function stampsBySlot(faceSlots: ArrayLike<number>): Uint32Array {
  const sums = new Uint32Array(65536);
  for (let face = 0; face < faceSlots.length; face++) {
    const hash = Math.imul(face + 1, 0x9e3779b1);
    sums[faceSlots[face]] += Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  }
  return sums;
}

/** Tells which faces labels have now. A box or a joint keeps the stamp that it was set at. */
export class Stamps {
  private readonly sums: ReadonlySignal<Uint32Array>;

  constructor(private readonly scan: Scan) {
    this.sums = computed(() => {
      void scan.document.replica.version.value;
      return stampsBySlot(scan.faceSlots);
    });
  }

  of(labels: Label[]): number {
    return labels.reduce((sum, label) => (sum + this.sums.value[this.scan.slotOf(label)]) >>> 0, 0);
  }
}
