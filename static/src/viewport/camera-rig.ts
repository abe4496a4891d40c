import { Box3, Euler, MathUtils, PerspectiveCamera, Quaternion, Sphere, Vector3 } from "three";

export interface Pose {
  position: [number, number, number];
  /** About Z; at 0 the camera looks along +Y. */
  yaw: number;
  /** Above the horizon. */
  pitch: number;
  fov: number;
}

export const ORBIT_FOV = 45;
const FLIGHT_MS = 320;

/** A camera that keeps Z up, and turns about any point without first jumping to look at it. */
export class CameraRig {
  readonly camera = new PerspectiveCamera(ORBIT_FOV);
  /** What there is to see; it sets the clipping planes. */
  bounds = new Box3();
  private yaw = 0;
  private pitch = 0;
  private flight = 0;

  constructor(private readonly onChange: () => void) {}

  get pose(): Pose {
    return {
      position: this.camera.position.toArray(),
      yaw: this.yaw,
      pitch: this.pitch,
      fov: this.camera.fov,
    };
  }

  set pose(pose: Pose) {
    cancelAnimationFrame(this.flight);
    this.camera.position.fromArray(pose.position);
    [this.yaw, this.pitch, this.camera.fov] = [pose.yaw, pose.pitch, pose.fov];
    this.update();
  }

  get forward(): Vector3 {
    return this.camera.getWorldDirection(new Vector3());
  }

  /** Turns about the pivot; about the camera's own position, that is looking around. */
  orbit(yaw: number, pitch: number, pivot: Vector3): void {
    const { pose } = this;
    pose.yaw += yaw;
    pose.pitch = MathUtils.clamp(pose.pitch + pitch, -Math.PI / 2, Math.PI / 2);
    const change = orientation(pose).multiply(this.camera.quaternion.clone().invert());
    const position = this.camera.position.clone().sub(pivot).applyQuaternion(change).add(pivot);
    this.pose = { ...pose, position: position.toArray() };
  }

  shift(by: Vector3): void {
    this.pose = { ...this.pose, position: by.clone().add(this.camera.position).toArray() };
  }

  /** The pose that shows a sphere from the side that `from` points to. */
  framing(sphere: Sphere, from = this.forward.negate(), fov = ORBIT_FOV): Pose {
    const half = Math.atan(Math.tan(MathUtils.degToRad(fov / 2)) * Math.min(this.camera.aspect, 1));
    const back = from.clone().normalize();
    const position = sphere.center.clone().addScaledVector(back, sphere.radius / Math.sin(half));
    const yaw = Math.hypot(back.x, back.y) < 1e-6 ? this.yaw : Math.atan2(back.x, -back.y);
    return { position: position.toArray(), yaw, pitch: -Math.asin(back.z), fov };
  }

  /** The nearest pose that shows all the points. */
  fitting(points: Vector3[], from: Vector3): Pose {
    const pose = this.framing(new Sphere(new Vector3(), 1), from);
    const rotation = orientation(pose);
    const seen = points.map((point) => point.clone().applyQuaternion(rotation.clone().invert()));
    const slope = 0.9 * Math.tan(MathUtils.degToRad(pose.fov / 2));
    // Two opposite sides of the view, each pushed against the points, meet where the camera belongs.
    const meet = (axis: "x" | "y", slope: number) => {
      const [high, low] = [1, -1].map((sign) =>
        Math.max(...seen.map((point) => sign * point[axis] + slope * point.z)),
      );
      return [(high - low) / 2, (high + low) / 2 / slope];
    };
    const [[x, back], [y, further]] = [meet("x", slope * this.camera.aspect), meet("y", slope)];
    return {
      ...pose,
      position: new Vector3(x, y, Math.max(back, further)).applyQuaternion(rotation).toArray(),
    };
  }

  flyTo(target: Pose): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) {
      this.pose = target;
      return;
    }
    const [start, began] = [this.pose, performance.now()];
    const yawChange = MathUtils.euclideanModulo(target.yaw - start.yaw + Math.PI, 2 * Math.PI) - Math.PI;
    const step = () => {
      const t = MathUtils.smoothstep(performance.now() - began, 0, FLIGHT_MS);
      this.pose = {
        position: new Vector3(...start.position).lerp(new Vector3(...target.position), t).toArray(),
        yaw: start.yaw + yawChange * t,
        pitch: MathUtils.lerp(start.pitch, target.pitch, t),
        fov: MathUtils.lerp(start.fov, target.fov, t),
      };
      if (t < 1) this.flight = requestAnimationFrame(step);
    };
    step();
  }

  update(): void {
    const { camera } = this;
    const { center, radius } = this.bounds.getBoundingSphere(new Sphere());
    const distance = camera.position.distanceTo(center);
    camera.quaternion.copy(orientation(this.pose));
    camera.far = distance + 3 * radius;
    camera.near = Math.max((distance - 2 * radius) / 2, radius / 300, 1e-6);
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    this.onChange();
  }
}

function orientation({ yaw, pitch }: Pose): Quaternion {
  return new Quaternion().setFromEuler(new Euler(Math.PI / 2 + pitch, 0, yaw, "ZYX"));
}
