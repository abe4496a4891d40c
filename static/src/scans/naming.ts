/** From what someone types to the label that they mean. */

import { type Label, type Labels, nextNumber, REMOVE } from "./labels";

export const MOBILITIES: [string, string][] = [
  ["arch", "Architecture"],
  ["fixed", "Fixed"],
  ["movable", "Movable"],
];

export interface Category {
  name: string;
  mobility: string;
  parts: string[];
  /** For those of the parts that usually move. */
  motions?: Record<string, "rotation" | "translation">;
  synonyms: string[];
}

/** An existing label, or the name of one to make. */
export interface Name {
  category: string;
  number: number;
  label?: Label;
}

export interface Suggestion {
  object: Name;
  part?: Name;
  text: string;
  /** Whether the vocabulary lacks it. */
  unlisted?: boolean;
}

export interface Surroundings {
  labels: Labels;
  vocabulary: Category[];
  /** ":door" is a part of this one. */
  current?: Label;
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

/** "Wall Cabinet 2" is wall_cabinet, number 2. */
function parseName(text: string): Typed {
  const tidy = text.normalize("NFKC").toLowerCase().trim();
  const [, words, digits] = /^(.*?[^\d\s._#])[\s._#]*(\d{1,6})$/u.exec(tidy) ?? [null, tidy, undefined];
  const category = words.replace(/[\s._:\p{C}]+/gu, "_").replace(/^_|_$/g, "");
  return { category: category.slice(0, 80), number: digits === undefined ? undefined : Number(digits) };
}

/** Existing labels come first. `best` is the position of the one that Enter takes. */
export function suggest(text: string, around: Surroundings): { suggestions: Suggestion[]; best: number } {
  const { labels, vocabulary } = around;
  const [first, ...rest] = text.normalize("NFKC").split(":");
  const categories = [...vocabulary, { name: REMOVE, synonyms: ["debris"] }];
  const objects = candidates(parseName(first), labels.objects, categories, around);
  if (!rest.length)
    return { best: objects.best, suggestions: objects.names.map((object) => described(object)) };

  const current = around.current?.owner ?? around.current;
  const typed = parseName(first);
  const meansCurrent = current && typed.number === undefined && current.category.startsWith(typed.category);
  const object = meansCurrent ? nameOf(current) : typed.category ? objects.names[objects.best] : undefined;
  if (!object || object.category === REMOVE) return { suggestions: [], best: 0 };
  const usual = vocabulary.find((each) => each.name === object.category)?.parts ?? [];
  const partCategories = [...new Set([...usual, ...USUAL_PARTS])].map((name) => ({ name, synonyms: [] }));
  const parts = candidates(parseName(rest.join(" ")), object.label?.parts ?? [], partCategories, around);
  const suggestions = parts.names
    .filter((part) => part.category !== REMOVE)
    .map((part) => described(object, part));
  return { suggestions, best: Math.min(parts.best, suggestions.length - 1) };
}

type Candidate = Name & { unlisted?: boolean };

function candidates(
  typed: Typed,
  existing: Label[],
  listed: Pick<Category, "name" | "synonyms">[],
  { isAwaited }: Surroundings,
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
  const rankOf = (name: Pick<Name, "category">) => ranks.get(name.category) ?? 2.9;
  const kinds = [...ranks.keys()]
    .sort((a, b) => rankOf({ category: a }) - rankOf({ category: b }))
    .slice(0, MOST);
  // MultiScan discards every label that starts with "remove", so no other may.
  if (typed.category && !ranks.has(typed.category) && !typed.category.startsWith(REMOVE))
    kinds.push(typed.category);

  const found = existing
    .filter((label) => ranks.has(label.category) && (typed.number ?? label.number) === label.number)
    .sort((a, b) => rankOf(a) - rankOf(b) || Number(isAwaited(b)) - Number(isAwaited(a)))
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
    !label || typed.number !== undefined || label.category === REMOVE || isAwaited(label);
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
