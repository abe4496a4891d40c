/** The numbers that stamps add up, as in the server's `face_hashes`, which explains them. */

import type { Refinement } from "../api-types";

type Splits = Pick<Refinement, "pieces">[];

export const UNREFINED: Splits = [];
const known = new WeakMap<Splits, Uint32Array>();

export function faceHashes(count: number, refinements: Splits): Uint32Array {
  let hashes = known.get(refinements);
  if (hashes?.length !== count) {
    hashes = refinements.reduce(ofPieces, hashed(refinements[0]?.pieces.length ?? count));
    known.set(refinements, hashes);
  }
  return hashes;
}

function ofPieces(coarse: Uint32Array, { pieces }: Splits[number]): Uint32Array {
  const hashes = hashed(pieces.reduce((sum, count) => sum + count, 0));
  for (let face = 0, first = 0; face < pieces.length; first += pieces[face++]) {
    hashes[first] = coarse[face];
    for (let piece = 1; piece < pieces[face]; piece++) hashes[first] -= hashes[first + piece];
  }
  return hashes;
}

function hashed(count: number): Uint32Array {
  const hashes = new Uint32Array(count);
  for (let face = 0; face < count; face++) {
    const mixed = Math.imul(face + 1, 0x9e3779b1);
    hashes[face] = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  }
  return hashes;
}
