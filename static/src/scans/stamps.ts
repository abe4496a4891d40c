import { computed, type ReadonlySignal } from "@preact/signals";
import type { Label } from "./labels";
import type { Scan } from "./scan";

/** Tells which faces labels have now. A box or a joint keeps the stamp that it was set at. */
export class Stamps {
  private readonly sums: ReadonlySignal<Uint32Array>;

  constructor(private readonly scan: Scan) {
    this.sums = computed(() => {
      void scan.document.replica.version.value;
      const [sums, slots] = [new Uint32Array(65536), scan.faceSlots];
      for (let face = 0; face < slots.length; face++) {
        const hash = Math.imul(face + 1, 0x9e3779b1); // as the server's `stamps_of` does
        sums[slots[face]] += Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
      }
      return sums;
    });
  }

  of(labels: Label[]): number {
    return labels.reduce((sum, label) => (sum + this.sums.value[this.scan.slotOf(label)]) >>> 0, 0);
  }
}
