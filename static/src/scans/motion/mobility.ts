import type { Category } from "../../api-types";

/**
 * Whether a part that has no joint moves: as its `mobility` says, or else as its object's category lists it, or else
 * as the first category that lists it does. The server's `Layout.is_moving` agrees.
 */
export function partMoves(
  vocabulary: Pick<Category, "name" | "parts" | "motions">[],
  object: string,
  part: string,
  mobility?: string | null,
): boolean {
  if (mobility === "moving" || mobility === "fixed") return mobility === "moving";
  const own = vocabulary.find(({ name }) => name === object);
  const listing = [own, ...vocabulary].find((each) => each?.parts.includes(part));
  return Object.hasOwn(listing?.motions ?? {}, part);
}
