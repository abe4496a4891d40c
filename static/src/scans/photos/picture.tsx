/** A photo on a canvas: small in the strip, or large with its labels. */

import { type Signal, useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Photo } from "../../api-types";
import { toastError } from "../../ui/toasts";
import type { Gesture, Pointer } from "../../viewport/input";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { type Framing, framingOf, kept, matrixOf } from "./framing";
import { drawLabels } from "./overlay";
import type { Photos } from "./photos";

interface Props {
  photos: Photos;
  photo: Photo;
  turns: number;
}

function useFetched<T>(fetch: (signal: AbortSignal) => Promise<T>, version?: number): Signal<T | undefined> {
  const value = useSignal<T | undefined>(undefined);
  useEffect(() => {
    const fetching = new AbortController();
    const { signal } = fetching;
    fetch(signal).then(
      (answer) => signal.aborted || (value.value = answer),
      (error) => signal.aborted || toastError(error),
    );
    return () => fetching.abort();
  }, [version]);
  return value;
}

/** A ref for a canvas, which is drawn again when it is resized or a signal that `draw` reads changes. */
function useCanvas(
  { photo, turns }: Props,
  framing: Signal<Framing>,
  draw: (context: CanvasRenderingContext2D) => void,
) {
  const [ref, resizes] = [useRef<HTMLCanvasElement>(null), useSignal(0)];
  useEffect(() => {
    const observer = new ResizeObserver(() => resizes.value++);
    observer.observe(ref.current as Element);
    return () => observer.disconnect();
  }, []);
  useSignalEffect(() => {
    const [canvas, context] = [ref.current, ref.current?.getContext("2d")];
    if (!resizes.value || !canvas || !context) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.setTransform(matrixOf(framing.value, photo, turns, canvas));
    draw(context);
  });
  return ref;
}

export function Thumbnail(props: Props) {
  const { photos, photo } = props;
  const picture = useFetched((signal) => photos.picture(photo, true, signal), photos.privacy.value);
  const ref = useCanvas(props, useSignal(framingOf(photo)), (context) => {
    if (picture.value) context.drawImage(picture.value, 0, 0, ...photo.size);
  });
  return <canvas ref={ref} />;
}

export function Picture(props: Props & { hovered: Signal<number> }) {
  const { photos, photo, turns, hovered } = props;
  const picture = useFetched((signal) => photos.picture(photo, false, signal), photos.privacy.value);
  const map = useFetched((signal) => photos.faceMap(photo, signal));
  const labels = useComputed(
    () => photos.showsLabels.value && map.value && drawLabels(photos.workspace, map.value),
  );
  const framing = useSignal(framingOf(photo));
  const gesture = useRef<Gesture | null>(null);
  const ref = useCanvas(props, framing, (context) => {
    if (!picture.value) return;
    context.drawImage(picture.value, 0, 0, ...photo.size);
    if (labels.value) context.drawImage(labels.value, 0, 0, ...photo.size);
    if ("face" in (photos.subject.peek() ?? {})) ring(context, photo.bounds[0], photo.bounds[1]);
  });

  const canvas = () => ref.current as HTMLCanvasElement;
  const pointerOf = (event: MouseEvent): Pointer => ({
    x: event.offsetX,
    y: event.offsetY,
    shift: event.shiftKey,
    control: event.ctrlKey,
    isSecond: event.detail > 1,
  });
  const pixelAt = ({ x, y }: Pointer) =>
    matrixOf(framing.value, photo, turns, canvas())
      .inverse()
      .transformPoint({ x: x * devicePixelRatio, y: y * devicePixelRatio });
  const faceAt = (at: Pointer) => {
    const { x, y } = pixelAt(at);
    if (!map.value || x < 0 || x >= photo.size[0]) return -1;
    const { width, faces } = map.value;
    const [column, row] = [(x * width) / photo.size[0], (y * faces.length) / width / photo.size[1]].map(
      Math.floor,
    );
    return faces[row * width + column] ?? -1;
  };
  /** Moves the photo so that one of its pixels lies under the pointer. */
  const hold = (pixel: DOMPoint, at: Pointer) => {
    const [now, { x, y, zoom }] = [pixelAt(at), kept(framing.value, photo, turns, canvas())];
    framing.value = kept({ x: x + pixel.x - now.x, y: y + pixel.y - now.y, zoom }, photo, turns, canvas());
  };
  const press = (event: PointerEvent) => {
    const start = pointerOf(event);
    const [pixel, face] = [pixelAt(start), faceAt(start)];
    canvas().setPointerCapture(event.pointerId);
    gesture.current = clickOrDrag(start, () => face >= 0 && photos.click(face, start.shift), {
      move: (to) => hold(pixel, to),
    });
  };
  const zoom = (event: WheelEvent) => {
    event.preventDefault();
    const pixel = pixelAt(pointerOf(event));
    const factor = Math.exp(-event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 0.01 : 0.002));
    framing.value = { ...framing.value, zoom: framing.value.zoom * factor };
    hold(pixel, pointerOf(event));
  };
  return (
    <canvas
      ref={ref}
      class="photo"
      role="img"
      aria-label={`Photo ${photo.frame}`}
      aria-busy={!picture.value || !map.value}
      onPointerDown={press}
      onPointerMove={(event) => {
        gesture.current?.move?.(pointerOf(event));
        hovered.value = faceAt(pointerOf(event));
      }}
      onMouseUp={(event) => {
        gesture.current?.end?.(pointerOf(event));
        gesture.current = null;
      }}
      onPointerCancel={() => (gesture.current = null)}
      onPointerLeave={() => (hovered.value = -1)}
      onWheel={zoom}
    />
  );
}

function ring(context: CanvasRenderingContext2D, x: number, y: number): void {
  const at = context.getTransform().transformPoint({ x, y });
  context.resetTransform();
  context.arc(at.x, at.y, 16 * devicePixelRatio, 0, 2 * Math.PI);
  for (const [color, width] of [
    ["#000", 4],
    ["#fff", 2],
  ] as const) {
    [context.strokeStyle, context.lineWidth] = [color, width * devicePixelRatio];
    context.stroke();
  }
}
