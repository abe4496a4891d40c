import type { Label } from "../labels";
import { type Details, sentenceOf } from "./details";
import { textOf } from "./values";

/** What has been said about a label, for the tabs that do not edit it. */
export function DetailSummary({ details, label }: { details: Details; label: Label }) {
  const lines = [
    ...details.fields
      .filter((field) => details.get(label, field) !== undefined)
      .map((field) => `${field.name}: ${textOf(field, details.get(label, field))}`),
    ...details.relations.value.filter(({ source }) => source === label).map(sentenceOf),
    ...details.descriptions.value
      .filter(({ labels }) => labels.includes(label))
      .map(({ text }) => `“${text}”`),
  ];
  return lines.length ? <p class="detail-summary muted">{lines.join(" · ")}</p> : null;
}
