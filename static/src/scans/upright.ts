import { Matrix4, Vector3 } from "three";
import type { FrameRecord } from "../api-types";
import { frameMatrix } from "./frame";

export type Triple = [number, number, number];

/** Between records, which are in the stored mesh's frame, and metres with Z up. */
export class Upright {
  readonly scale: number;
  private readonly matrix: Matrix4;
  private readonly inverse: Matrix4;

  constructor(frame: FrameRecord) {
    this.scale = frame.metres_per_unit;
    this.matrix = new Matrix4().fromArray(frameMatrix(frame));
    this.inverse = this.matrix.clone().invert();
  }

  point(stored: Triple): Vector3 {
    return new Vector3(...stored).applyMatrix4(this.matrix);
  }

  direction(stored: Triple): Vector3 {
    return new Vector3(...stored).transformDirection(this.matrix);
  }

  storedPoint(point: Vector3): Triple {
    return point.clone().applyMatrix4(this.inverse).toArray();
  }

  storedDirection(direction: Vector3): Triple {
    return direction.clone().transformDirection(this.inverse).toArray();
  }
}
