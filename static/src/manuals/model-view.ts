import { computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import { Box3, Matrix4, Quaternion, Sphere, Triangle, Vector3 } from "three";
import { request } from "../api";
import { type Gesture, Input, type Pointer } from "../viewport/input";
import { Navigation } from "../viewport/navigation";
import { unpackArrays } from "../viewport/packed";
import { Look, type Rgb } from "../viewport/palette";
import type { Point } from "../viewport/selection";
import { Surface } from "../viewport/surface";
import { clickOrLook } from "../viewport/tools/clicking";
import type { MeshData } from "../viewport/triangles";
import { Viewport } from "../viewport/viewport";
import { keepAsking } from "./latest";
import { type Manual, PATH } from "./manual";
import type { Part } from "./plan";
import { FACES, type Xyz } from "./records";

/** How a tab shows a part. */
export type Styling = (part: Part) => { color: Rgb; look: Look; placement?: Matrix4 };

/** Models have Y up, and the viewport Z. */
const UPRIGHT = new Matrix4().makeRotationX(Math.PI / 2);
/** Drawings in manuals have little perspective. */
const FOV = 22;
const SNAP_PIXELS = 12;

export async function loadSurface(): Promise<Surface> {
  const data = unpackArrays<MeshData>(await (await request("GET", `${PATH}mesh/`)).arrayBuffer());
  const surface = new Surface({ ...data, materials: [], textures: [] });
  surface.place(UPRIGHT);
  surface.cullBackFaces(false);
  surface.uniforms.opacity.value = 0.74;
  surface.uniforms.backShade.value = 1; // many models have each face twice, which would show as stripes
  return surface;
}

/** The parts in 3D. Points are in the stored model's frame. */
export class ModelView {
  readonly viewport: Viewport;
  readonly navigation: Navigation;
  readonly input: Input;
  readonly styling = signal<Styling>((part) => ({ color: part.color, look: Look.tinted }));
  /** From 0 to 1. */
  readonly explosion = signal(0);
  /** Each part's box when assembled, by its id. */
  readonly boxes: ReadonlySignal<Map<string, Box3>>;
  /** By slot, the point of each part's surface that is nearest the middle of its box. */
  private readonly anchors = computed(() => this.findAnchors());
  /** The stored corners and centres of the faces. The surface holds them as they are placed. */
  readonly rest;
  /** Rises whenever the view comes to rest, and so can tell what is hidden. */
  readonly rests = signal(0);
  /** Where the camera went when the model was last fitted into view. */
  private framed?: Vector3;

  constructor(
    private readonly manual: Manual,
    surface: Surface,
  ) {
    this.viewport = new Viewport(surface);
    this.navigation = new Navigation(this.viewport);
    this.input = new Input(this.viewport, this.navigation);
    this.viewport.onRest = () => {
      this.rests.value++;
      this.input.refresh();
    };
    const copies = ({ triangles }: Surface) => ({
      corners: triangles.corners.slice(),
      centroids: triangles.centroids.slice(),
    });
    this.rest = signal(copies(surface));
    this.boxes = computed(() => {
      const [{ corners }, slots, point] = [this.rest.value, this.slots, new Vector3()];
      const boxes: Box3[] = [];
      for (const part of manual.parts.value) boxes[manual.state.slotOf(part.id)] = new Box3();
      for (let i = 0; i < corners.length; i += 3)
        boxes[slots[Math.floor(i / 9)]]?.expandByPoint(point.fromArray(corners, i));
      return new Map(manual.parts.value.map((part) => [part.id, boxes[manual.state.slotOf(part.id)]]));
    });
    // A changed part is stored as further faces, so paint beyond the last one means that there are more.
    const needed = computed(() => this.slots.length);
    keepAsking(
      () => (needed.value > this.rest.value.centroids.length / 3 ? needed.value : undefined),
      loadSurface,
      (larger) => {
        if (!larger || larger.triangles.count <= this.viewport.surface.triangles.count) return;
        this.viewport.replace(larger);
        this.rest.value = copies(larger);
      },
    );
  }

  /** Starts to follow the document. The canvas must be on the page. */
  start(): void {
    const { manual, viewport } = this;
    viewport.resize();
    effect(() => {
      void this.rest.value;
      const [{ states, triangles }, slots] = [viewport.surface, this.slots];
      for (let face = 0; face < triangles.count; face++)
        if (states.slot(face) !== (slots[face] ?? 0)) states.setSlot(face, slots[face] ?? 0);
      viewport.invalidate();
    });
    const styles = computed(() =>
      manual.parts.value.map((part) => ({ ...this.styling.value(part), slot: manual.state.slotOf(part.id) })),
    );
    effect(() => {
      void this.rest.value;
      viewport.surface.palette.set(0, [0, 0, 0], Look.hidden);
      for (const { slot, color, look } of styles.value) viewport.surface.palette.set(slot, color, look);
      viewport.invalidate();
    });
    const placements = computed(() =>
      JSON.stringify(
        styles.value.flatMap(({ slot, placement }) => (placement ? [[slot, placement.elements]] : [])),
      ),
    );
    effect(() => this.place(JSON.parse(placements.value)));
    effect(() => {
      const whole = this.boxOf(manual.parts.value);
      if (!whole.isEmpty())
        viewport.rig.bounds = whole
          .expandByVector(whole.getSize(new Vector3()).multiplyScalar(0.4))
          .applyMatrix4(UPRIGHT);
      untracked(() => viewport.rig.update());
    });
    this.frame(false, new Vector3(0.55, -0.75, 0.45));
    // As when the review drawer opens. A view that someone has moved stays as it is.
    new ResizeObserver(() => {
      const { pose } = viewport.rig;
      if (this.framed && new Vector3(...pose.position).distanceTo(this.framed) < 1e-4) this.frame(false);
    }).observe(viewport.canvas);
  }

  boxOf(parts: Part[]): Box3 {
    return parts.reduce((box, part) => box.union(this.boxes.value.get(part.id) ?? new Box3()), new Box3());
  }

  centreOf(parts: Part[]): Vector3 {
    return this.boxOf(parts).getCenter(new Vector3());
  }

  /** Moves `parts` away from the middle of `whole`, as far as the slider says. */
  exploded(parts: Part[], whole: Part[]): Matrix4 | undefined {
    const away = this.centreOf(parts)
      .sub(this.centreOf(whole))
      .multiplyScalar(1.4 * this.explosion.value);
    return this.explosion.value ? new Matrix4().makeTranslation(away) : undefined;
  }

  /** Where on the screen the part's tag belongs, unless it is hidden. */
  anchorOf(part: Part): Point | undefined {
    const { look, placement = new Matrix4() } = this.styling.value(part);
    const anchor = this.anchors.value[this.manual.state.slotOf(part.id)];
    return look === Look.hidden || !anchor
      ? undefined
      : this.toScreen(anchor.clone().applyMatrix4(placement));
  }

  toScreen(point: Vector3): Point {
    void this.viewport.moves.value;
    return this.viewport.project(point.clone().applyMatrix4(UPRIGHT));
  }

  /** Shows all that is not hidden. */
  frame(fly = true, from = this.viewport.rig.forward.negate()): void {
    const { rig } = this.viewport;
    const points = this.manual.parts.value.flatMap((part) => {
      const { look, placement = new Matrix4() } = this.styling.value(part);
      const { min, max } = this.boxOf([part]);
      if (look === Look.hidden || min.x > max.x) return [];
      const corner = (i: number) =>
        new Vector3(i & 1 ? max.x : min.x, i & 2 ? max.y : min.y, i & 4 ? max.z : min.z);
      return Array.from({ length: 8 }, (_, i) => corner(i).applyMatrix4(placement).applyMatrix4(UPRIGHT));
    });
    if (!points.length) return;
    const pose = rig.framing(new Sphere().setFromPoints(points), from, FOV);
    this.framed = new Vector3(...pose.position);
    if (fly) rig.flyTo(pose);
    else rig.pose = pose;
  }

  /** Looks along a camera's line of sight, as nearly as an upright view can. */
  lookAs(extrinsic: number[][]): void {
    this.frame(true, new Vector3().fromArray(extrinsic[2]).negate().applyMatrix4(UPRIGHT));
  }

  /** From the stored model's frame to that of the view, as an OpenCV camera. */
  get rotation(): Quaternion {
    const view = this.viewport.rig.camera.quaternion.clone().invert();
    return new Quaternion(1, 0, 0, 0)
      .multiply(view)
      .multiply(new Quaternion().setFromRotationMatrix(UPRIGHT));
  }

  partAt(at: Point): Part | undefined {
    return this.manual.partAt(this.viewport.visibleFaces.faceAt(at.x, at.y));
  }

  /** A click does something, and a drag moves the view. */
  clicking(start: Pointer, click: () => void): Gesture {
    return clickOrLook(this.navigation, start, click);
  }

  isSeen(point: Vector3): boolean {
    const [hit, { position }] = [this.viewport.pick(this.toScreen(point)), this.viewport.rig.camera];
    const placed = point.clone().applyMatrix4(UPRIGHT);
    return (
      !hit ||
      hit.point.distanceTo(position) > placed.distanceTo(position) - 8 * this.viewport.pixelSizeAt(placed)
    );
  }

  /** The point under the pointer, or with `snaps` a visible corner near it: the sharper, the sooner. */
  pointAt(at: Point, snaps: boolean): Xyz | undefined {
    const { visibleFaces, surface } = this.viewport;
    const faces = new Set<number>();
    for (let y = -SNAP_PIXELS; snaps && y <= SNAP_PIXELS; y++)
      for (let x = -SNAP_PIXELS; x <= SNAP_PIXELS; x++) faces.add(visibleFaces.faceAt(at.x + x, at.y + y));
    faces.delete(-1);
    const corners = new Map<string, { point: Vector3; distance: number; normals: Vector3[] }>();
    for (const face of faces) {
      for (let k = 0; k < 9; k += 3) {
        const point = new Vector3().fromArray(surface.triangles.corners, 9 * face + k);
        const { x, y } = this.toScreen(point);
        const [key, normal] = [point.toArray().join(), surface.normal(face)];
        const corner = corners.get(key) ?? { point, distance: Math.hypot(x - at.x, y - at.y), normals: [] };
        if (corner.normals.every((other) => Math.abs(other.dot(normal)) < 0.85)) corner.normals.push(normal);
        if (corner.distance <= SNAP_PIXELS) corners.set(key, corner);
      }
    }
    const cost = ({ distance, normals }: { distance: number; normals: unknown[] }) =>
      distance - 2 * Math.min(normals.length, 3);
    const corner = [...corners.values()]
      .sort((a, b) => cost(a) - cost(b))
      .find(({ point }) => this.isSeen(point));
    return (corner?.point ?? this.viewport.pick(at)?.point.applyMatrix4(UPRIGHT.clone().invert()))?.toArray();
  }

  private get slots(): Uint16Array {
    void this.manual.facesKey.value;
    return this.manual.state.array(FACES);
  }

  /** The middle of a bent part or a frame lies in the air beside it. */
  private findAnchors(): (Vector3 | undefined)[] {
    const [{ corners }, slots] = [this.rest.value, this.slots];
    const [middles, anchors, nearest] = [[] as Vector3[], [] as Vector3[], [] as number[]];
    for (const part of this.manual.parts.value)
      middles[this.manual.state.slotOf(part.id)] = this.centreOf([part]);
    const [triangle, point] = [new Triangle(), new Vector3()];
    for (let face = 0; face < corners.length / 9; face++) {
      const slot = slots[face];
      if (!middles[slot]) continue;
      triangle.a.fromArray(corners, 9 * face);
      triangle.b.fromArray(corners, 9 * face + 3);
      triangle.c.fromArray(corners, 9 * face + 6);
      const distance = triangle.closestPointToPoint(middles[slot], point).distanceTo(middles[slot]);
      if (distance < (nearest[slot] ?? Number.POSITIVE_INFINITY))
        [nearest[slot], anchors[slot]] = [distance, point.clone()];
    }
    return anchors;
  }

  private place(placements: [slot: number, elements: number[]][]): void {
    const [rest, slots, { triangles, mesh }] = [this.rest.value, this.slots, this.viewport.surface];
    const matrices: number[][] = [];
    for (const [slot, elements] of placements) matrices[slot] = elements;
    for (const [name, size] of [
      ["corners", 9],
      ["centroids", 3],
    ] as const) {
      const [from, to] = [rest[name], triangles[name]];
      to.set(from);
      for (let i = 0; placements.length && i < from.length; i += 3) {
        const m = matrices[slots[Math.floor(i / size)]];
        for (let k = 0; m && k < 3; k++)
          to[i + k] = m[k] * from[i] + m[4 + k] * from[i + 1] + m[8 + k] * from[i + 2] + m[12 + k];
      }
    }
    mesh.geometry.getAttribute("position").needsUpdate = true;
    this.viewport.invalidate();
  }
}
