import { computed, type ReadonlySignal } from "@preact/signals";
import { faceHashes, UNREFINED } from "./face-hashes";
import type { Label } from "./labels";
import type { Scan } from "./scan";

/** For each slot, the sum of a hash of its faces' numbers, modulo 2**32, as in the server's `stamps_of`. */
export function stampsBySlot(faceSlots: ArrayLike<number>, refinements = UNREFINED): Uint32Array {
  const [sums, hashes] = [new Uint32Array(65536), faceHashes(faceSlots.length, refinements)];
  for (let face = 0; face < faceSlots.length; face++) sums[faceSlots[face]] += hashes[face];
  return sums;
}

/** Tells which faces labels have now. A box or a joint keeps the stamp that it was set at. */
export class Stamps {
  private readonly sums: ReadonlySignal<Uint32Array>;

  constructor(private readonly scan: Scan) {
    this.sums = computed(() => {
      void scan.document.replica.version.value;
      return stampsBySlot(scan.faceSlots, scan.document.replica.refinements);
    });
  }

  of(labels: Label[]): number {
    return labels.reduce((sum, label) => (sum + this.sums.value[this.scan.slotOf(label)]) >>> 0, 0);
  }
}
