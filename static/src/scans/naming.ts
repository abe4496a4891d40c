/** From what someone types to the label that they mean. */

import type { Category } from "../api-types";
import { type Label, type Labels, nextNumber, REMOVE } from "./labels";

export const MOBILITIES: [string, string][] = [
  ["arch", "Architecture"],
  ["fixed", "Fixed"],
  ["movable", "Movable"],
];

/** An existing label, or the name of one to make. */
export interface Name {
  category: string;
  number: number;
  label?: Label;
}

export interface FullName {
  object: Name;
  part?: Name;
}

export interface Suggestion extends FullName {
  text: string;
  /** Whether the vocabulary lacks it. */
  unlisted?: boolean;
}

export interface Surroundings {
  labels: Labels;
  vocabulary: Category[];
  /** ":door" is a part of this one. */
  current?: Label;
  /** The label that is being given another name, if one is. */
  renamed?: Label;
  /** Whether the label is known from another scan and still to be painted in this one. */
  isAwaited(label: Label): boolean;
}

interface Typed {
  category: string;
  number?: number;
}

const USUAL_PARTS = [
  "door",
  "drawer",
  "handle",
  "lid",
  "glass_door",
  "window",
  "cover",
  "shelf",
  "frame",
  "knob",
];
const MOST = 8;
/** Among the ranks of `closeness`: Enter completes a category's own name, and takes only a whole synonym. */
const AS_TYPED = 1.2;

/** "Wall Cabinet 2" is wall_cabinet, number 2. */
function parseName(text: string): Typed {
  const tidy = text.normalize("NFKC").toLowerCase().trim();
  const [, words, digits] = /^(.*?[^\d\s._#])[\s._#]*(\d{1,6})$/u.exec(tidy) ?? [null, tidy, undefined];
  const category = words.replace(/[\s._:\p{C}]+/gu, "_").replace(/^_|_$/g, "");
  return { category: category.slice(0, 80), number: digits === undefined ? undefined : Number(digits) };
}

export interface Offer {
  /** Existing labels come first. */
  suggestions: Suggestion[];
  /** The position of the one that Enter takes, or -1 where the person has to choose. */
  best: number;
}

export function suggest(text: string, around: Surroundings): Offer {
  const [first, ...rest] = text.normalize("NFKC").split(":");
  const typed = parseName(first);
  const categories = [...around.vocabulary, { name: REMOVE, synonyms: ["debris"] }];
  const { names, best } = candidates(typed, around.labels.objects, categories, around);
  if (rest.length) {
    const owners = ownersMeant(typed, names[best], around);
    const offers = owners.map((owner) => partsOf(owner, parseName(rest.join(" ")), around));
    if (offers.length === 1) return offers[0];
    return { suggestions: offers.flatMap((offer) => offer.suggestions[offer.best] ?? []), best: -1 };
  }
  const objects = names.map((object) => described(object));
  const owner = around.renamed?.owner;
  if (!owner || names[best]?.category === REMOVE) return { suggestions: objects, best };
  // A part stays in its object, unless it is made an object of its own from further down the list.
  const parts = partsOf(nameOf(owner), typed, around);
  return { ...parts, suggestions: [...parts.suggestions, ...objects.filter(({ object }) => !object.label)] };
}

/** The object before a colon: the selected one, or the only one that is painted. Several leave a choice. */
function ownersMeant(typed: Typed, likely: Name | undefined, around: Surroundings): Name[] {
  const current = around.current?.owner ?? around.current;
  if (!typed.category) return current ? [nameOf(current)] : [];
  if (!likely || typed.number !== undefined) return likely ? [likely] : [];
  if (current?.category === likely.category) return [nameOf(current)];
  const painted = around.labels.objects.filter(
    (each) => each.category === likely.category && !around.isAwaited(each),
  );
  return painted.length === 1 ? painted.map(nameOf) : [...painted.map(nameOf), likely];
}

function partsOf(object: Name, typed: Typed, around: Surroundings): Offer {
  if (object.category === REMOVE) return { suggestions: [], best: -1 };
  const usual = around.vocabulary.find((each) => each.name === object.category)?.parts ?? [];
  const categories = [...new Set([...usual, ...USUAL_PARTS])].map((name) => ({ name, synonyms: [] }));
  const { names, best } = candidates(typed, object.label?.parts ?? [], categories, around);
  return { suggestions: names.map((part) => described(object, part)), best };
}

type Candidate = Name & { unlisted?: boolean };

function candidates(
  typed: Typed,
  existing: Label[],
  listed: Pick<Category, "name" | "synonyms">[],
  { isAwaited, renamed }: Surroundings,
): { names: Candidate[]; best: number } {
  const ranks = new Map<string, number>();
  for (const { name, synonyms } of [
    ...existing.map(({ category }) => ({ name: category, synonyms: [] })),
    ...listed,
  ]) {
    const rank = Math.min(
      closeness(typed.category, name),
      ...synonyms.map((each) => closeness(typed.category, each) + 0.5),
    );
    if (rank < Number.POSITIVE_INFINITY) ranks.set(name, Math.min(rank, ranks.get(name) ?? rank));
  }
  const rankOf = (name: Pick<Name, "category">) => ranks.get(name.category) ?? AS_TYPED;
  const kinds = [...ranks.keys()]
    .sort((a, b) => rankOf({ category: a }) - rankOf({ category: b }))
    .slice(0, MOST);
  // MultiScan discards every label that starts with "remove", so no other may.
  if (typed.category && !ranks.has(typed.category) && !typed.category.startsWith(REMOVE))
    kinds.push(typed.category);

  const preference = (label: Label) => (label === renamed ? 2 : Number(isAwaited(label)));
  const found = existing
    .filter((label) => ranks.has(label.category) && (typed.number ?? label.number) === label.number)
    .sort((a, b) => rankOf(a) - rankOf(b) || preference(b) - preference(a))
    .slice(0, MOST)
    .map(nameOf);
  const fresh = kinds
    .filter((category) =>
      category === REMOVE || typed.number !== undefined
        ? !found.some((each) => each.category === category)
        : true,
    )
    .map((category) => ({
      category,
      number: typed.number ?? nextNumber(existing, category),
      unlisted: !ranks.has(category),
    }));
  const names: Candidate[] = [...found, ...fresh];
  // "chair" beside a painted chair.1 means another chair; in a rescan, one that is still to be found.
  const isLikely = ({ label }: Name) =>
    !label || typed.number !== undefined || label.category === REMOVE || preference(label) > 0;
  const [best] = names.filter(isLikely).sort((a, b) => rankOf(a) - rankOf(b));
  return { names, best: Math.max(names.indexOf(best), 0) };
}

function closeness(typed: string, name: string): number {
  const known = name.toLowerCase();
  if (known === typed) return 0;
  if (known.startsWith(typed)) return 1;
  return known.includes(`_${typed}`)
    ? 2
    : typed.length > 3 && known.includes(typed)
      ? 3
      : Number.POSITIVE_INFINITY;
}

function nameOf(label: Label): Name {
  return { category: label.category, number: label.number, label };
}

function described(object: Candidate, part?: Candidate): Suggestion {
  const text = [object, ...(part ? [part] : [])].map((name) => `${name.category}.${name.number}`).join(":");
  return { object, part, text, unlisted: (part ?? object).unlisted };
}
