import type { FrameRecord } from "../api-types";
import { UNITS } from "../ui/format";

/** The rows are the stored directions that become X, Y and Z. */
const ROTATIONS: Record<Up, number[]> = {
  "+z": [1, 0, 0, 0, 1, 0, 0, 0, 1],
  "+y": [1, 0, 0, 0, 0, -1, 0, 1, 0],
  "+x": [0, 0, -1, 0, 1, 0, 1, 0, 0],
  "-z": [1, 0, 0, 0, -1, 0, 0, 0, -1],
  "-y": [1, 0, 0, 0, 0, 1, 0, -1, 0],
  "-x": [0, 0, 1, 0, 1, 0, -1, 0, 0],
};

export type Up = FrameRecord["up"];
export const UPS = Object.keys(ROTATIONS) as Up[];

/** From stored coordinates to metres with Z up, as a 4x4 matrix by columns. */
export function frameMatrix({ up, metres_per_unit }: FrameRecord): number[] {
  const [a, b, c, d, e, f, g, h, i] = ROTATIONS[up].map((value) => value * metres_per_unit);
  return [a, d, g, 0, b, e, h, 0, c, f, i, 0, 0, 0, 0, 1];
}

export function describeFrame({ up, metres_per_unit }: FrameRecord): string {
  const unit = UNITS.find(([metres]) => metres === metres_per_unit)?.[1] ?? `units of ${metres_per_unit} m`;
  return `${up.toUpperCase().replace("+", "")} up, ${unit}`;
}
