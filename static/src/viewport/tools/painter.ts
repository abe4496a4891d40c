import type { ReadonlySignal, Signal } from "@preact/signals";
import type { Segments } from "../segments";
import type { Point } from "../selection";
import type { Viewport } from "../viewport";

/** Faces that a gesture has gathered. They show as marks until it is committed. */
export interface Stroke {
  add(face: number): void;
  /** Paints them as one patch. */
  commit(): void;
}

/** What the paint tools need from a workbench. */
export interface Painter {
  viewport: Viewport;
  brushRadius: ReadonlySignal<number>;
  segmentRadius: ReadonlySignal<number>;
  segmentLevel: number;
  segments: ReadonlySignal<Segments | null>;
  nearSurface: ReadonlySignal<boolean>;
  through: ReadonlySignal<boolean>;
  outline: Signal<Point[]>;
  preview(erasing: boolean): Stroke;
  stroke(erasing: boolean): Stroke | undefined;
  clear(): void;
}
