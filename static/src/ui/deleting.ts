/** What follows any deletion in a workspace. `presses.ts` keeps a repeated press from deleting twice. */

import { announce, type Undoer } from "./undoing";

interface Deletion<T> {
  /** What goes, such as "step 3, with its 2 masks". */
  what: string;
  item: T;
  /** The item among those of its own kind, as listed before the deletion. Never include what holds it. */
  siblings: readonly T[];
  /** Makes the edit, and returns the patch's id. */
  remove(): string | undefined;
  select(neighbour: T | undefined): void;
}

/** Deletes an item, selects the next of its siblings or else the previous, and says what went, with Undo. */
export function deleteItem<T>(replica: Undoer, { what, item, siblings, remove, select }: Deletion<T>): void {
  const at = siblings.indexOf(item);
  const patch = remove();
  select(at < 0 ? undefined : (siblings[at + 1] ?? siblings[at - 1]));
  announce(replica, `Deleted ${what}.`, patch);
}
