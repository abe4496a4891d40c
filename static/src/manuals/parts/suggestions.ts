import { batch, signal } from "@preact/signals";
import type { PairRecord, Relations } from "../../api-types";
import { keepAsking } from "../latest";
import type { Manual } from "../manual";

type Relation = keyof Relations;

/** The relations that the server finds in the model as it is now. */
export class SuggestedRelations {
  private readonly latest = signal<{ facesKey: number; answer: Relations } | undefined>(undefined);
  private readonly isWanted = signal(false);

  constructor(private readonly manual: Manual) {
    keepAsking(
      () => (this.isWanted.value ? manual.facesKey.value : undefined),
      () => manual.ask("relations"),
      (answer, facesKey = 0) =>
        answer &&
        batch(() => {
          this.latest.value = { facesKey, answer };
          manual.contacts.value = this.pairs("connections");
        }),
    );
  }

  get areKnown(): boolean {
    return this.latest.value?.facesKey === this.manual.facesKey.value;
  }

  /** None while they are not known. */
  pairs(relation: Relation): PairRecord[] {
    const pairs = this.areKnown ? this.latest.value?.answer[relation] : [];
    return (pairs ?? []).map(([a, b]) => ({ a, b }));
  }

  /** Keeps them up to date from now on. They take the server a while, so only tabs that use them ask. */
  want(): void {
    this.isWanted.value = true;
  }
}
