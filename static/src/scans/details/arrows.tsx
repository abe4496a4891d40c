/** Relations, drawn over the scan. */

import { computed, untracked } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { Box3, Vector3 } from "three";
import { arrowOf, pathOf, segmentsOf } from "../../viewport/drawing";
import { family, type Label } from "../labels";
import type { Scan } from "../scan";
import { type Relation, sentenceOf } from "./details";
import type { Relating } from "./relating";
import type { Sheet } from "./sheet";

const SAMPLES = 400; // of each label's faces
const MUCH_LARGER = 1.5;

/** Some points of each label, and where the arrows between labels run. */
class Anchors {
  private readonly samples = new Map<number, Vector3[]>();
  private readonly lines = new Map<string, Vector3[]>();

  constructor(private readonly scan: Scan) {
    const [strides, seen] = [new Uint32Array(65536), new Uint32Array(65536)];
    for (const label of scan.labels.value.all) {
      strides[scan.slotOf(label)] = Math.ceil(scan.faceCount(label) / SAMPLES);
      this.samples.set(scan.slotOf(label), []);
    }
    scan.faceSlots.forEach((slot, face) => {
      if (strides[slot] && seen[slot]++ % strides[slot] === 0)
        this.samples.get(slot)?.push(scan.surface.centroid(face));
    });
  }

  /** From middle to middle. On something much larger, such as a floor, it ends near the other thing. */
  between(source: Label, target: Label): Vector3[] | undefined {
    const key = source.id + target.id;
    const points = [source, target].map((label) =>
      family(label).flatMap((each) =>
        this.lines.has(key) ? [] : (this.samples.get(this.scan.slotOf(each)) ?? []),
      ),
    );
    if (points.every((each) => each.length)) {
      const boxes = points.map((each) => new Box3().setFromPoints(each));
      const sizes = boxes.map((box) => box.getSize(new Vector3()).length());
      const middles = boxes.map((box) => box.getCenter(new Vector3()));
      const end = (i: number) =>
        sizes[i] > MUCH_LARGER * sizes[1 - i] ? nearest(points[i], middles[1 - i]) : middles[i];
      this.lines.set(key, [end(0), end(1)]);
    }
    return this.lines.get(key);
  }
}

function nearest(points: Vector3[], to: Vector3): Vector3 {
  return points.reduce((best, each) =>
    each.distanceToSquared(to) < best.distanceToSquared(to) ? each : best,
  );
}

export function Arrows({ sheet, relating }: { sheet: Sheet; relating: Relating }) {
  const { scan, display, details } = sheet.workspace;
  const { viewport } = display;
  const anchors = useMemo(() => {
    const painted = computed(() =>
      JSON.stringify([scan.frame.value, scan.labels.value.all.map((each) => scan.faceCount(each))]),
    );
    return computed(() => {
      void painted.value;
      return untracked(() => new Anchors(scan));
    });
  }, []);
  const { chosen } = sheet;
  const arrow = (relation: Relation, look: string) => {
    const { id, kind, source, target } = relation;
    const line =
      !display.isHidden(source) && !display.isHidden(target) && anchors.value.between(source, target);
    if (!line) return null;
    const isNamed = look === "drawn" || chosen.includes(source) || chosen.includes(target);
    const middle = isNamed && segmentsOf(viewport, [line[0].clone().lerp(line[1], 0.5)])[0]?.[0];
    return (
      <g
        key={look + id}
        class={`relation raised ${look} ${isNamed ? "named" : ""}`}
        data-relation={sentenceOf(relation)}
      >
        <path d={arrowOf(viewport, line)} />
        <path class="node" d={pathOf(viewport, [line[0]])} />
        {middle && (
          <text x={middle.x} y={middle.y - 12}>
            {kind.name}
          </text>
        )}
      </g>
    );
  };
  const [{ source }, target, kind] = [relating, relating.hovered.value, relating.kind.value];
  return (
    <svg class="drawing" aria-hidden="true">
      {details.relations.value.map((each) => arrow(each, ""))}
      {relating.proposed.value.map((each) => arrow(each, "todo"))}
      {source && target && kind && source !== target && arrow({ id: "", kind, source, target }, "drawn")}
    </svg>
  );
}
