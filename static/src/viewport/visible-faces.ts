import { Matrix4, type PerspectiveCamera, type Vector3 } from "three";
import type { Triangles } from "./triangles";

/** The part of a surface that is needed to tell what shows. */
interface Seen {
  triangles: Triangles;
  matrix: Matrix4;
  cullsBackFaces: boolean;
  isShown(face: number): boolean;
}

const SLICE = 100_000;

/**
 * Which faces show at each pixel, from one camera pose.
 *
 * The GPU says which face owns each pixel. Faces smaller than a pixel often own none, and a brush would
 * leave them as specks; so each is listed at the pixel of its centre, if it lies on the surface seen there.
 */
export class VisibleFaces {
  /** From the mesh's coordinates to column, row and depth, before dividing by depth. */
  private readonly toScreen: number[];
  private readonly eye: Vector3;
  /** A pixel's width at a depth of one. */
  readonly pixelSize: number;
  private readonly firstSmall: Uint32Array;
  private readonly nextSmall: Uint32Array;
  private readonly work: Iterator<void>;

  /** `owners` holds each pixel's face plus one, with rows from the top. */
  constructor(
    private readonly seen: Seen,
    camera: PerspectiveCamera,
    readonly owners: Uint32Array,
    readonly width: number,
    readonly height: number,
  ) {
    const [w, h] = [width / 2, height / 2];
    const scale = seen.matrix.getMaxScaleOnAxis();
    const matrix = new Matrix4().set(w, 0, 0, w, 0, -h, 0, h, 0, 0, 1, 0, 0, 0, 0, 1);
    matrix.multiply(camera.projectionMatrix).multiply(camera.matrixWorldInverse).multiply(seen.matrix);
    this.toScreen = matrix.multiplyScalar(1 / scale).elements; // so depths are in the mesh's unit
    this.eye = camera.position.clone().applyMatrix4(seen.matrix.clone().invert());
    this.pixelSize = 1 / (h * camera.projectionMatrix.elements[5]);
    this.firstSmall = new Uint32Array(owners.length);
    this.nextSmall = new Uint32Array(seen.triangles.count);
    this.work = this.listSmallFaces();
  }

  /** Does a few milliseconds of the preparation, and returns whether it is complete. */
  prepareSome(): boolean {
    return Boolean(this.work.next().done);
  }

  prepare(): this {
    while (!this.prepareSome());
    return this;
  }

  /** -1 for none. */
  faceAt(x: number, y: number): number {
    const inside = x >= 0 && y >= 0 && x < this.width && y < this.height;
    return inside ? this.owners[Math.floor(y) * this.width + Math.floor(x)] - 1 : -1;
  }

  /** Visits the faces at a pixel that own no pixel. */
  eachSmallAt(pixel: number, visit: (face: number) => void): void {
    for (let link = this.firstSmall[pixel]; link; link = this.nextSmall[link - 1]) visit(link - 1);
  }

  /** The pixel under a face's centre, or -1. */
  pixelOf(face: number): number {
    const { centroids } = this.seen.triangles;
    const m = this.toScreen;
    const x = centroids[face * 3];
    const y = centroids[face * 3 + 1];
    const z = centroids[face * 3 + 2];
    const depth = m[3] * x + m[7] * y + m[11] * z + m[15];
    const column = (m[0] * x + m[4] * y + m[8] * z + m[12]) / depth;
    const row = (m[1] * x + m[5] * y + m[9] * z + m[13]) / depth;
    const inside = depth > 0 && column >= 0 && row >= 0 && column < this.width && row < this.height;
    return inside ? (row | 0) * this.width + (column | 0) : -1;
  }

  /** The depth of a point, given by its offset in an array. */
  depth(points: Float32Array, at: number): number {
    const m = this.toScreen;
    return m[3] * points[at] + m[7] * points[at + 1] + m[11] * points[at + 2] + m[15];
  }

  /** Whether any of a face lies between two depths. */
  reaches(face: number, near: number, far: number): boolean {
    const { corners } = this.seen.triangles;
    const a = this.depth(corners, face * 9);
    const b = this.depth(corners, face * 9 + 3);
    const c = this.depth(corners, face * 9 + 6);
    return Math.max(a, b, c) >= near && Math.min(a, b, c) <= far;
  }

  /** The least and greatest depth of a face. */
  depthsOf(face: number): [number, number] {
    const depths = [0, 3, 6].map((k) => this.depth(this.seen.triangles.corners, face * 9 + k));
    return [Math.max(Math.min(...depths), 0), Math.max(...depths)];
  }

  private *listSmallFaces(): Generator<void> {
    const { count } = this.seen.triangles;
    const owning = new Uint8Array(count + 1);
    for (let pixel = 0; pixel < this.owners.length; pixel++) owning[this.owners[pixel]] = 1;
    for (let start = 0; start < count; start += SLICE) {
      yield;
      this.listSlice(owning, start, Math.min(start + SLICE, count));
    }
  }

  private listSlice(owning: Uint8Array, start: number, end: number): void {
    const { cullsBackFaces } = this.seen;
    for (let face = start; face < end; face++) {
      if (owning[face + 1]) continue;
      const side = this.eyeHeight(face);
      if (cullsBackFaces && side < 0) continue;
      const pixel = this.pixelOf(face);
      if (pixel < 0 || !this.liesOnSurface(face, side, pixel) || !this.seen.isShown(face)) continue;
      this.nextSmall[face] = this.firstSmall[pixel];
      this.firstSmall[pixel] = face + 1;
    }
  }

  private liesOnSurface(face: number, side: number, pixel: number): boolean {
    const tolerance = 0.4 * this.pixelSize * this.depth(this.seen.triangles.centroids, face * 3);
    const { owners, width } = this;
    const gap = this.gapBehind(face, side, pixel);
    if (owners[pixel] && (gap <= tolerance || gap > 8 * tolerance)) return gap <= tolerance;
    // At an outline or on a bumpy surface, the face next door may be the one that it continues.
    let isAlone = true;
    for (let row = pixel - width; row <= pixel + width; row += width) {
      for (let near = row - 1; near <= row + 1; near++) {
        if (this.gapBehind(face, side, near) <= tolerance) return true;
        if (owners[near]) isAlone = false;
      }
    }
    return isAlone;
  }

  /** How far a face's centre lies behind the plane of a pixel's owner. The far side of a sheet never shows. */
  private gapBehind(face: number, side: number, pixel: number): number {
    const owner = (this.owners[pixel] ?? 0) - 1;
    if (owner < 0) return Number.POSITIVE_INFINITY;
    const ownerSide = this.eyeHeight(owner);
    if (side * ownerSide < 0) return Number.POSITIVE_INFINITY;
    const { centroids: c, normals: n } = this.seen.triangles;
    const f = face * 3;
    const o = owner * 3;
    const behind = n[o] * (c[o] - c[f]) + n[o + 1] * (c[o + 1] - c[f + 1]) + n[o + 2] * (c[o + 2] - c[f + 2]);
    return ownerSide < 0 ? -behind : behind;
  }

  /** How far the eye is in front of a face's plane. */
  private eyeHeight(face: number): number {
    const { centroids: c, normals: n } = this.seen.triangles;
    const i = face * 3;
    return (
      n[i] * (this.eye.x - c[i]) + n[i + 1] * (this.eye.y - c[i + 1]) + n[i + 2] * (this.eye.z - c[i + 2])
    );
  }
}
