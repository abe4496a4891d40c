import { signal } from "@preact/signals";
import { Box3, Sphere, Vector3 } from "three";
import { ORBIT_FOV, type Pose } from "./camera-rig";
import type { Gesture } from "./input";
import type { Point } from "./selection";
import type { Viewport } from "./viewport";

const RADIANS_PER_PIXEL = 0.006;
const WALK_FOV = 70;
const EYE_HEIGHT = 1.5;
const OVERVIEW = new Vector3(0.45, -0.6, 0.62);
const UP = new Vector3(0, 0, 1);
/** Views to try in turn: radians around the vertical from the best side, and how much higher. */
const DETOURS = [
  [0, 0],
  [0, 0.7],
  [0.5, 0.2],
  [-0.5, 0.2],
  [0, -0.35],
  [0.9, 0.6],
  [-0.9, 0.6],
];
const LITTLE_COVERED = 0.03;
/** By `KeyboardEvent.code`: right, forward, up. */
export const STEPS: Record<string, [number, number, number]> = {
  KeyW: [0, 1, 0],
  KeyS: [0, -1, 0],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  PageUp: [0, 0, 1],
  PageDown: [0, 0, -1],
};

/** The ways to move through a scene. */
export class Navigation {
  /** Walking, a drag looks around; otherwise it orbits. */
  readonly walking = signal(false);
  private zoomAnchor?: { at: Point; point: Vector3 };

  constructor(private readonly viewport: Viewport) {}

  orbit(start: Point): Gesture {
    const { rig } = this.viewport;
    const pivot = this.walking.value ? rig.camera.position.clone() : this.pointUnder(start);
    const speed = RADIANS_PER_PIXEL * (this.walking.value ? 0.5 : 1);
    return dragging(start, (dx, dy) => rig.orbit(-dx * speed, -dy * speed, pivot));
  }

  pan(start: Point): Gesture {
    const { rig } = this.viewport;
    const size = this.viewport.pixelSizeAt(this.pointUnder(start));
    return dragging(start, (dx, dy) =>
      rig.shift(new Vector3(-dx * size, dy * size, 0).applyQuaternion(rig.camera.quaternion)),
    );
  }

  /** Toward the point under the pointer, for an amount below zero. */
  zoom(at: Point, amount: number): void {
    const { rig, isMoving } = this.viewport;
    const last = this.zoomAnchor;
    const continues = last && isMoving && Math.hypot(at.x - last.at.x, at.y - last.at.y) < 8;
    this.zoomAnchor = continues ? last : { at, point: this.pointUnder(at) };
    const toward = this.zoomAnchor.point.clone().sub(rig.camera.position);
    const size = rig.bounds.getSize(new Vector3()).length();
    const wanted = toward.length() * Math.exp(amount);
    const distance = Math.min(Math.max(wanted, size / 150), Math.max(size * 30, toward.length()));
    rig.shift(toward.setLength(toward.length() - distance));
  }

  /** Moves level with the floor, for as long as keys were held. */
  step([right, ahead, up]: number[], seconds: number): void {
    const { rig } = this.viewport;
    const speed = Math.min(rig.bounds.getSize(new Vector3()).length() / 4, 2);
    rig.shift(new Vector3(right, ahead, up).applyAxisAngle(UP, rig.pose.yaw).multiplyScalar(speed * seconds));
  }

  overview(fly = true): void {
    const { rig } = this.viewport;
    const pose = rig.fitting(this.viewport.surface.outline, OVERVIEW);
    this.walking.value = false;
    if (fly) rig.flyTo(pose);
    else rig.pose = pose;
  }

  /** Shows a box, from the side that its surface mostly faces, or from near that if something is in the way. */
  show(box: Box3, facing: Vector3): void {
    const { rig } = this.viewport;
    const sphere = box.getBoundingSphere(new Sphere());
    sphere.radius = Math.max(sphere.radius * 1.1, rig.bounds.getSize(new Vector3()).length() / 40);
    const from = facing.clone().multiplyScalar(6).addScaledVector(UP, 0.4).sub(rig.forward);
    const views = [ORBIT_FOV, WALK_FOV].slice(Number(this.walking.value)).flatMap((fov) =>
      DETOURS.map(([around, higher]) => {
        const side = from.clone().normalize().applyAxisAngle(UP, around).addScaledVector(UP, higher);
        return rig.framing(sphere, side, fov);
      }),
    );
    // Something always stands before a floor or a wall.
    const isLarge = sphere.radius > rig.bounds.getSize(new Vector3()).length() / 4;
    rig.flyTo(isLarge ? views[0] : this.clearest(box, views));
  }

  /** Steps into the room at the point in the middle of the view, or back out. */
  toggleWalking(): void {
    if (this.walking.value) {
      this.overview();
      return;
    }
    const { rig, width, height } = this.viewport;
    const size = rig.bounds.getSize(new Vector3());
    const inner = new Box3().setFromCenterAndSize(
      rig.bounds.getCenter(new Vector3()),
      size.clone().multiplyScalar(0.5),
    );
    const { x, y } = inner.clampPoint(this.pointUnder({ x: width / 2, y: height / 2 }), new Vector3());
    const z = rig.bounds.min.z + Math.min(EYE_HEIGHT, size.z * 0.65);
    this.walking.value = true;
    rig.flyTo({ position: [x, y, z], yaw: rig.pose.yaw, pitch: -0.25, fov: WALK_FOV });
  }

  /** The first view in which little covers the box, or else the one in which least does. */
  private clearest(box: Box3, views: Pose[]): Pose {
    let best = { view: views[0], covered: Infinity };
    for (const view of views) {
      const covered = this.viewport.coveredShare(box, view);
      if (covered < best.covered - LITTLE_COVERED) best = { view, covered };
      if (best.covered < LITTLE_COVERED) break;
    }
    return best.view;
  }

  /** Over empty space, the point of the ray that is nearest to the scene's middle. */
  private pointUnder(at: Point): Vector3 {
    const { rig } = this.viewport;
    const ray = this.viewport.ray(at);
    const { center, radius } = rig.bounds.getBoundingSphere(new Sphere());
    const along = Math.max(center.sub(ray.origin).dot(ray.direction), radius / 2);
    return this.viewport.pick(at)?.point ?? ray.at(along, new Vector3());
  }
}

function dragging(start: Point, drag: (dx: number, dy: number) => void): Gesture {
  let last = start;
  return {
    move(to) {
      drag(to.x - last.x, to.y - last.y);
      last = to;
    },
  };
}
