/** OpenCV cameras: x right, y down, z forward. */

import { Matrix4, Quaternion, Vector3 } from "three";
import type { Box, Camera, Pixel, Xyz } from "../records";

const USUAL_FOCAL = 1700;

/** A shift of a drawn piece, after a rotation and a scaling about its middle. */
export interface Nudge {
  shift: Pixel;
  angle: number;
  scale: number;
}

/** Only what a pose record holds. Null removes a field. */
export function cameraOf({ intrinsic, extrinsic, rms, lead }: Camera): Camera {
  return { intrinsic, extrinsic, rms: rms ?? null, lead: lead ?? null };
}

/** A snapped or found pose may be held by keypoints, but only one that is solved from them has an `rms`. */
export function isFromKeypoints(pose: Camera | undefined): boolean {
  return pose?.rms != null && pose.lead == null;
}

function matrixOf({ extrinsic }: Camera): Matrix4 {
  return new Matrix4().fromArray(extrinsic.flat()).transpose();
}

export function rowsOf(matrix: Matrix4): Camera["extrinsic"] {
  const { elements } = matrix.clone().transpose();
  return [0, 4, 8, 12].map((first) => elements.slice(first, first + 4)) as Camera["extrinsic"];
}

export function project(camera: Camera, point: Xyz): Pixel {
  const [{ x, y, z }, [across, down]] = [
    new Vector3(...point).applyMatrix4(matrixOf(camera)),
    camera.intrinsic,
  ];
  return [(across[0] * x) / z + across[2], (down[1] * y) / z + down[2]];
}

/** The camera with this rotation that draws `centre` at a pixel from a depth. */
function placed(
  intrinsic: Camera["intrinsic"],
  rotation: Quaternion,
  centre: Vector3,
  [x, y]: Pixel,
  depth: number,
): Camera {
  const [[focal, , middleX], [, , middleY]] = intrinsic;
  const position = new Vector3((x - middleX) / focal, (y - middleY) / focal, 1).multiplyScalar(depth);
  position.sub(centre.clone().applyQuaternion(rotation));
  return { intrinsic, extrinsic: rowsOf(new Matrix4().compose(position, rotation, new Vector3(1, 1, 1))) };
}

export function nudged(camera: Camera, centre: Vector3, { shift, angle, scale }: Nudge): Camera {
  const [matrix, [x, y]] = [matrixOf(camera), project(camera, centre.toArray())];
  const lineOfSight = centre.clone().applyMatrix4(matrix);
  const rotation = new Quaternion().setFromAxisAngle(lineOfSight.clone().normalize(), angle);
  rotation.multiply(new Quaternion().setFromRotationMatrix(matrix));
  return placed(camera.intrinsic, rotation, centre, [x + shift[0], y + shift[1]], lineOfSight.z / scale);
}

/** Draws a piece of this `diagonal` in a box of the page, with the rotation that a view shows. */
export function cameraInto(
  box: Box,
  page: Pixel,
  rotation: Quaternion,
  centre: Vector3,
  diagonal: number,
): Camera {
  const intrinsic: Camera["intrinsic"] = [
    [USUAL_FOCAL, 0, page[0] / 2],
    [0, USUAL_FOCAL, page[1] / 2],
    [0, 0, 1],
  ];
  const depth = (USUAL_FOCAL * diagonal) / Math.hypot(box[2] - box[0], box[3] - box[1]);
  return placed(intrinsic, rotation, centre, [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2], depth);
}
