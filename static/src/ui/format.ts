/** Rounds down, as the checks do, but never to nothing. */
export function percent(share: number): string {
  const value = share * 100 + 1e-4;
  if (value < 2e-4) return "0%";
  const steps = value < 10 || value > 99 ? 10 : 1;
  return value < 0.1 ? "<0.1%" : `${Math.floor(value * steps) / steps}%`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function when(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const UNITS: [metres: number, name: string][] = [
  [1, "metres"],
  [0.01, "centimetres"],
  [0.001, "millimetres"],
  [0.0254, "inches"],
  [0.3048, "feet"],
];
