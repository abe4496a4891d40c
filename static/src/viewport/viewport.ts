import { signal } from "@preact/signals";
import {
  type Box3,
  type PerspectiveCamera,
  Plane,
  type Ray,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
  WebGLRenderTarget,
} from "three";
import { CameraRig, type Pose } from "./camera-rig";
import type { Point } from "./selection";
import type { Surface } from "./surface";
import { VisibleFaces } from "./visible-faces";

export interface Hit {
  face: number;
  point: Vector3;
}

/** How long the view must be still before what it shows is worked out. */
const REST_MS = 120;
/** The side of the small picture that tells whether a view is clear. */
const PROBE_PIXELS = 64;
const FLIP_Y = new Vector2(1, -1);

/** Draws a surface on demand, and tells what is under the pointer. Sizes are in CSS pixels. */
export class Viewport {
  readonly canvas = document.createElement("canvas");
  readonly scene = new Scene();
  readonly rig: CameraRig;
  /** Rises whenever the camera or the canvas changes. */
  readonly moves = signal(0);
  width = 1;
  height = 1;
  onRest: () => void = () => {};
  private readonly renderer: WebGLRenderer;
  private readonly idTarget = new WebGLRenderTarget();
  private readonly probeTarget = new WebGLRenderTarget(PROBE_PIXELS, PROBE_PIXELS);
  private current?: VisibleFaces;
  private frame = 0;
  private resting?: ReturnType<typeof setTimeout>;
  private gpuIsEmpty = true;

  constructor(public surface: Surface) {
    this.renderer = new WebGLRenderer({ canvas: this.canvas, alpha: true, antialias: devicePixelRatio < 2 });
    this.renderer.debug.checkShaderErrors = false; // asking would make the first frame wait for the GPU
    this.rig = new CameraRig(() => {
      this.invalidate();
      this.moves.value = this.moves.peek() + 1;
    });
    this.scene.add(surface.mesh);
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.gpuIsEmpty = true;
      this.invalidate();
    });
    new ResizeObserver(() => {
      this.resize();
      // Resizing clears the canvas after this frame's drawing, so the scan would blink.
      if (this.frame) this.draw();
    }).observe(this.canvas);
  }

  /** Shows another surface in place of the present one. */
  replace(surface: Surface): void {
    this.scene.remove(this.surface.mesh);
    const { mesh, idMesh, states, palette } = this.surface;
    for (const each of [mesh.geometry, idMesh.geometry, states.texture, palette.texture]) each.dispose();
    this.scene.add(surface.mesh);
    [this.surface, this.gpuIsEmpty] = [surface, true];
    this.invalidate();
  }

  resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth || !clientHeight || (clientWidth === this.width && clientHeight === this.height)) return;
    [this.width, this.height] = [clientWidth, clientHeight];
    this.renderer.setDrawingBufferSize(this.width, this.height, Math.min(devicePixelRatio, 2));
    this.idTarget.setSize(this.width, this.height);
    this.rig.camera.aspect = this.width / this.height;
    this.rig.update();
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    this.upload();
    this.renderer.render(this.scene, this.rig.camera);
  }

  /** Call it when other faces may have come into view. */
  invalidate(): void {
    this.current = undefined;
    this.redraw();
    clearTimeout(this.resting);
    const prepare = () => {
      if (this.visibleFaces.prepareSome()) this.onRest();
      else this.resting = setTimeout(prepare);
    };
    this.resting = setTimeout(prepare, REST_MS);
  }

  get isMoving(): boolean {
    return !this.current;
  }

  get visibleFaces(): VisibleFaces {
    this.current ??= new VisibleFaces(
      this.surface,
      this.rig.camera,
      this.drawIds(this.rig.camera, this.idTarget),
      this.width,
      this.height,
    );
    return this.current;
  }

  ray({ x, y }: Point): Ray {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2((2 * x) / this.width - 1, 1 - (2 * y) / this.height), this.rig.camera);
    return caster.ray;
  }

  project(point: Vector3): Point {
    const { x, y } = point.clone().project(this.rig.camera);
    return { x: ((x + 1) * this.width) / 2, y: ((1 - y) * this.height) / 2 };
  }

  /** The width in metres of a pixel at that point. */
  pixelSizeAt(point: Vector3): number {
    const { camera, forward } = this.rig;
    const depth = Math.max(point.clone().sub(camera.position).dot(forward), camera.near);
    return (2 * depth) / (this.height * camera.projectionMatrix.elements[5]);
  }

  pick(at: Point): Hit | undefined {
    const face = this.visibleFaces.faceAt(at.x, at.y);
    if (face < 0) return undefined;
    const centroid = this.surface.centroid(face);
    const plane = new Plane().setFromNormalAndCoplanarPoint(this.surface.normal(face), centroid);
    const ray = this.ray({ x: Math.floor(at.x) + 0.5, y: Math.floor(at.y) + 0.5 });
    return { face, point: ray.intersectPlane(plane, new Vector3()) ?? centroid };
  }

  /** The share of a box's picture that other things would cover, seen from a pose. */
  coveredShare(box: Box3, pose: Pose): number {
    const probe = new CameraRig(() => {});
    [probe.bounds, probe.camera.aspect] = [this.rig.bounds, 1];
    probe.pose = pose;
    const [caster, plane, point] = [new Raycaster(), new Plane(), new Vector3()];
    // What lies this close before the box is the surface that it is set in.
    const margin = 0.1 * box.getSize(point).length();
    let [inside, covered] = [0, 0];
    this.drawIds(probe.camera, this.probeTarget).forEach((owner, pixel) => {
      const at = new Vector2(pixel % PROBE_PIXELS, Math.floor(pixel / PROBE_PIXELS)).addScalar(0.5);
      caster.setFromCamera(
        at
          .divideScalar(PROBE_PIXELS / 2)
          .subScalar(1)
          .multiply(FLIP_Y),
        probe.camera,
      );
      const { ray } = caster;
      if (!ray.intersectBox(box, point)) return;
      inside++;
      if (!owner) return;
      plane.setFromNormalAndCoplanarPoint(this.surface.normal(owner - 1), this.surface.centroid(owner - 1));
      if ((ray.distanceToPlane(plane) ?? Infinity) < point.distanceTo(ray.origin) - margin) covered++;
    });
    return covered / (inside || 1);
  }

  private upload(): void {
    this.surface.states.flush(this.gpuIsEmpty);
    this.gpuIsEmpty = false;
  }

  private drawIds(camera: PerspectiveCamera, target: WebGLRenderTarget): Uint32Array {
    const [{ renderer }, { width, height }] = [this, target];
    const pixels = new Uint32Array(width * height);
    this.upload();
    renderer.setRenderTarget(target);
    renderer.render(this.surface.idMesh, camera);
    renderer.readRenderTargetPixels(target, 0, 0, width, height, new Uint8Array(pixels.buffer));
    renderer.setRenderTarget(null);
    const fromTop = new Uint32Array(pixels.length);
    for (let row = 0; row < height; row++) {
      fromTop.set(pixels.subarray(row * width, (row + 1) * width), (height - 1 - row) * width);
    }
    return fromTop;
  }
}
