/** The controls of the paint tools' settings, for both workbenches. */

import type { Signal } from "@preact/signals";
import { nudge, Slider } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import type { Painter } from "./painter";

const MAX_RADIUS = 400;
export const CREASE_DEGREES = { min: 5, max: 90 };

/** `radius` gives that of the brush in hand, if there is one. */
export function brushCommands(radius: () => Signal<number> | undefined) {
  const resize = (direction: number) => () => {
    const size = radius();
    if (size) nudge(size, direction * Math.ceil(size.value / 5), 1, MAX_RADIUS);
  };
  return {
    smaller: { name: "Smaller brush", keys: ["["], repeats: true, run: resize(-1) },
    larger: { name: "Larger brush", keys: ["]"], repeats: true, run: resize(1) },
  } satisfies Record<string, Command>;
}

export function SizeSlider({ radius }: { radius: Signal<number> }) {
  return (
    <Slider
      name="Size"
      keys="[ ]"
      min={0}
      max={Math.log(MAX_RADIUS)}
      step={0.01}
      value={Math.log(radius.value)}
      shown={`${2 * radius.value} px`}
      onInput={(value) => (radius.value = Math.round(Math.exp(value)))}
    />
  );
}

export function LevelSlider({
  painter,
  keys,
}: {
  painter: Painter & { level: Signal<number> };
  keys?: string;
}) {
  const levels = painter.segments.value?.levelCount ?? 1;
  return (
    <Slider
      name="Level"
      keys={keys}
      min={0}
      max={levels - 1}
      value={painter.segmentLevel}
      shown={`${painter.segmentLevel + 1} of ${levels}`}
      onInput={(value) => (painter.level.value = value)}
    />
  );
}

export function CreaseSlider({ degrees, ...more }: { degrees: Signal<number>; keys?: string; max?: number }) {
  return (
    <Slider
      name="Crease"
      {...CREASE_DEGREES}
      {...more}
      value={degrees.value}
      shown={`${degrees.value}°`}
      onInput={(value) => (degrees.value = value)}
    />
  );
}
