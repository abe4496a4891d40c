/** A field's values, as records hold them and as people read them. */

import type { Field, ScanRecords } from "../../api-types";
import type { Label } from "../labels";

export type Value = ScanRecords["attributes"][string];
export interface Option {
  value: string | boolean;
  name: string;
}

export function isAsked({ applies_to, categories }: Field, label: Label): boolean {
  const inScope = applies_to !== (label.owner ? "objects" : "parts");
  return inScope && (!categories.length || categories.includes(label.category));
}

/** Empty for a field that is typed. */
export function optionsOf({ type, choices }: Field): Option[] {
  if (type === "flag") return [true, false].map((value) => ({ value, name: value ? "yes" : "no" }));
  const offered = type.startsWith("choice") ? choices.filter((each) => !each.is_retired) : [];
  return offered.map(({ key, name }) => ({ value: key, name }));
}

export function membersOf(value: Value | undefined): (string | number | boolean)[] {
  return value === undefined ? [] : [value].flat();
}

export function fits(field: Field, value: Value): boolean {
  if (field.type === "number" || field.type === "text")
    return typeof value === (field.type === "text" ? "string" : "number");
  const [members, options] = [membersOf(value), optionsOf(field)];
  const areOffered = members.every((each) => options.some((option) => option.value === each));
  return areOffered && (members.length === 1 || field.type === "choices");
}

export function textOf(field: Field, value: Value | undefined): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string" && field.type === "text") return value;
  return membersOf(value)
    .map((each) => field.choices.find(({ key }) => key === each)?.name ?? each)
    .join(", ");
}

/** Pasted text may hold control characters, which the server refuses. */
export function plainText(typed: string): string {
  return typed.replace(/[\p{Cc}\p{Cs}]+/gu, " ").trim();
}
