/** A mesh as the server sends it. Positions are relative to `origin`. */
export interface MeshData {
  origin: [number, number, number];
  positions: Float32Array;
  faces: Uint32Array;
  colors?: Uint8Array;
  uv?: Float32Array;
  face_materials?: Uint16Array;
  materials: { color: [number, number, number]; texture: number | null }[];
  textures: string[];
}

/** The canonical triangle list, with each face's own corners, and the measures that the tools need. */
export class Triangles {
  readonly count: number;
  /** Nine numbers a face. */
  readonly corners: Float32Array;
  readonly centroids: Float32Array;
  readonly normals: Float32Array;
  readonly areas: Float32Array;
  readonly totalArea: number;

  constructor({ positions, faces }: Pick<MeshData, "positions" | "faces">) {
    this.count = faces.length / 3;
    const c = perCorner(positions, faces, new Float32Array(faces.length * 3));
    const centroids = new Float32Array(faces.length);
    const normals = new Float32Array(faces.length);
    const areas = new Float32Array(this.count);
    let total = 0;
    for (let face = 0, i = 0, o = 0; face < areas.length; face++, i += 9, o += 3) {
      const ux = c[i + 3] - c[i];
      const uy = c[i + 4] - c[i + 1];
      const uz = c[i + 5] - c[i + 2];
      const vx = c[i + 6] - c[i];
      const vy = c[i + 7] - c[i + 1];
      const vz = c[i + 8] - c[i + 2];
      const x = uy * vz - uz * vy;
      const y = uz * vx - ux * vz;
      const z = ux * vy - uy * vx;
      const length = Math.sqrt(x * x + y * y + z * z);
      const scale = length ? 1 / length : 0;
      normals[o] = x * scale;
      normals[o + 1] = y * scale;
      normals[o + 2] = z * scale;
      centroids[o] = c[i] + (ux + vx) / 3;
      centroids[o + 1] = c[i + 1] + (uy + vy) / 3;
      centroids[o + 2] = c[i + 2] + (uz + vz) / 3;
      areas[face] = length / 2;
      total += areas[face];
    }
    [this.corners, this.centroids, this.normals, this.areas, this.totalArea] = [
      c,
      centroids,
      normals,
      areas,
      total,
    ];
  }
}

/** Copies three numbers a vertex to each corner of each face. */
export function perCorner<T extends Float32Array | Uint8Array>(perVertex: T, faces: Uint32Array, out: T): T {
  for (let corner = 0, o = 0; corner < faces.length; corner++, o += 3) {
    const i = faces[corner] * 3;
    out[o] = perVertex[i];
    out[o + 1] = perVertex[i + 1];
    out[o + 2] = perVertex[i + 2];
  }
  return out;
}

/** Sorts indices by their key: those with key k are `members[starts[k]]` up to `members[starts[k + 1]]`. */
export function groupByKey(keys: Uint16Array | Uint32Array, keyCount: number) {
  const starts = new Uint32Array(keyCount + 1);
  for (let i = 0; i < keys.length; i++) starts[keys[i]]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const members = new Uint32Array(keys.length);
  for (let i = keys.length - 1; i >= 0; i--) members[--starts[keys[i]]] = i;
  return { starts, members };
}
