/** Never rounds up to the whole, or down to nothing. */
export function percent(share: number): string {
  const value = share * 100;
  if (value < 1e-4) return "0%";
  if (value > 99.9999) return "100%";
  return value < 0.1
    ? "<0.1%"
    : `${Math.min(Number(value.toFixed(value < 10 || value > 99 ? 1 : 0)), 99.9)}%`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function when(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
