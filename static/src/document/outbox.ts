/** Unsent patches, and edits that need their author's word, kept in IndexedDB across reloads and crashes. */

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Op } from "./patch";
import type { Unsent } from "./replica";

/** Operations that were not applied: someone else wrote there first, or the server gave a `refusal`. */
export interface Leftover {
  id: string;
  ops: Op[];
  /** Whose elements they name. An earlier version stored none. */
  revision?: number;
  refusal?: string;
}

interface Owned {
  user: number;
  document: string;
}

interface Stores extends DBSchema {
  unsent: { key: number; value: Unsent & Owned; indexes: { patch: string; user: number } };
  leftovers: { key: string; value: Leftover & Owned };
}

let opening: Promise<IDBPDatabase<Stores>> | undefined;

async function database(): Promise<IDBPDatabase<Stores>> {
  opening ??= openDB<Stores>("joinery", 1, {
    upgrade(db) {
      const unsent = db.createObjectStore("unsent", { autoIncrement: true });
      unsent.createIndex("patch", "patch.id");
      unsent.createIndex("user", "user");
      db.createObjectStore("leftovers", { keyPath: "id" });
    },
  });
  return opening;
}

export class Outbox {
  constructor(
    private readonly user: number,
    readonly document: string,
  ) {}

  static async allOf(user: number): Promise<Outbox[]> {
    const rows = await (await database()).getAllFromIndex("unsent", "user", user);
    return [...new Set(rows.map((row) => row.document))].map((document) => new Outbox(user, document));
  }

  async add(unsent: Unsent): Promise<void> {
    const transaction = (await database()).transaction("unsent", "readwrite");
    const added = transaction.store.add({ ...unsent, user: this.user, document: this.document });
    transaction.commit(); // left to itself it would wait for this tab, which may be closing
    await Promise.all([added, transaction.done]);
  }

  /** Oldest first. */
  async unsent(): Promise<Unsent[]> {
    const rows = await (await database()).getAllFromIndex("unsent", "user", this.user);
    return rows.filter((row) => row.document === this.document);
  }

  async settle(patchId: string, leftover?: Leftover): Promise<void> {
    const transaction = (await database()).transaction(["unsent", "leftovers"], "readwrite");
    const key = await transaction.objectStore("unsent").index("patch").getKey(patchId);
    if (key !== undefined) {
      transaction.objectStore("unsent").delete(key);
      if (leftover)
        transaction.objectStore("leftovers").put({ ...leftover, user: this.user, document: this.document });
    }
    await transaction.done;
  }

  async leftovers(): Promise<Leftover[]> {
    const rows = await (await database()).getAll("leftovers");
    return rows.filter((row) => row.user === this.user && row.document === this.document);
  }

  async dismiss(id: string): Promise<void> {
    await (await database()).delete("leftovers", id);
  }
}
