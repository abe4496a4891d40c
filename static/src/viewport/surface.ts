import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  FrontSide,
  type Matrix4,
  Mesh,
  NoBlending,
  RepeatWrapping,
  ShaderMaterial,
  Sphere,
  Texture,
  Vector3,
  Vector4,
} from "three";
import { FaceStates } from "./face-states";
import { Motions } from "./motions";
import { Palette } from "./palette";
import { ID_FRAGMENT, ID_VERTEX, SURFACE_FRAGMENT, SURFACE_VERTEX } from "./shaders";
import { groupByKey, type MeshData, perCorner, Triangles } from "./triangles";

/** All of one mesh's textures together; more makes laptops lose the WebGL context. */
const TEXEL_BUDGET = 2 ** 27;

/** A labelled mesh on the GPU. `mesh` draws it for people, and `idMesh` draws each face's number. */
export class Surface {
  readonly triangles: Triangles;
  readonly states: FaceStates;
  readonly palette = new Palette();
  readonly mesh: Mesh<BufferGeometry, ShaderMaterial[]>;
  readonly idMesh: Mesh<BufferGeometry, ShaderMaterial>;
  readonly uniforms;
  private readonly motions = new Motions();
  private culls = true;
  private readonly localBounds: Box3;
  private readonly textureOf: (number | null)[];

  constructor(data: MeshData) {
    this.triangles = new Triangles(data);
    this.states = new FaceStates(this.triangles.count);
    this.localBounds = boundsOf(this.triangles);
    this.uniforms = {
      states: { value: this.states.texture },
      palette: { value: this.palette.texture },
      ...this.motions.uniforms,
      cullsUnmoved: { value: false },
      cut: { value: new Vector4(0, 0, 0, -1) },
      shading: { value: 0 },
      opacity: { value: 0.5 },
      /** How light the back of a face is. Use 1 for a mesh that holds each face twice, once for each side. */
      backShade: { value: 0.72 },
      markColor: { value: new Vector4(1, 1, 1, 0.5) },
    };
    const position = new BufferAttribute(this.triangles.corners, 3);
    const [geometry, bare] = [0, 1].map(() => new BufferGeometry().setAttribute("position", position));
    if (data.colors) {
      const tones = perCorner(data.colors, data.faces, new Uint8Array(data.faces.length * 3));
      geometry.setAttribute("tone", new BufferAttribute(tones, 3, true));
    }
    if (data.uv) geometry.setAttribute("uv", new BufferAttribute(data.uv, 2));
    groupByMaterial(geometry, data);

    const looks = data.materials.length ? data.materials : [{ color: [214, 214, 214], texture: null }];
    this.textureOf = looks.map((look) => look.texture);
    const materials = looks.map(({ color }) => {
      const own = {
        baseColor: { value: new Vector3().fromArray(color).divideScalar(255) },
        map: { value: null },
        hasMap: { value: false },
        hasTones: { value: Boolean(data.colors) },
      };
      const uniforms = { ...this.uniforms, ...own };
      return new ShaderMaterial({ uniforms, vertexShader: SURFACE_VERTEX, fragmentShader: SURFACE_FRAGMENT });
    });
    const ids = { uniforms: this.uniforms, vertexShader: ID_VERTEX, fragmentShader: ID_FRAGMENT };
    this.mesh = new Mesh(geometry, materials);
    this.idMesh = new Mesh(bare, new ShaderMaterial({ ...ids, blending: NoBlending }));
    for (const mesh of [this.mesh, this.idMesh]) {
      mesh.matrixAutoUpdate = mesh.frustumCulled = false;
      mesh.geometry.boundingSphere = this.localBounds.getBoundingSphere(new Sphere());
    }
  }

  /** From the mesh's own coordinates to metres with Z up. */
  get matrix(): Matrix4 {
    return this.mesh.matrix;
  }

  get bounds(): Box3 {
    return this.localBounds.clone().applyMatrix4(this.matrix);
  }

  /** A sample of its corners. */
  get outline(): Vector3[] {
    const { corners, count } = this.triangles;
    const step = 3 * Math.ceil(count / 2000);
    const length = Math.floor(corners.length / step);
    return Array.from({ length }, (_, i) =>
      new Vector3().fromArray(corners, i * step).applyMatrix4(this.matrix),
    );
  }

  get cullsBackFaces(): boolean {
    return this.culls;
  }

  place(matrix: Matrix4): void {
    for (const mesh of [this.mesh, this.idMesh]) {
      mesh.matrix.copy(matrix);
      mesh.updateMatrixWorld(true);
    }
  }

  /** A room's walls face inward, so without their backs one sees in from outside. */
  cullBackFaces(cull: boolean): void {
    const { isEmpty } = this.motions;
    this.culls = cull;
    // A scanned door is a front skin, and would vanish as it opens. So the shader culls all but what has moved.
    this.uniforms.cullsUnmoved.value = cull && !isEmpty;
    for (const material of [...this.mesh.material, this.idMesh.material])
      material.side = cull && isEmpty ? FrontSide : DoubleSide;
  }

  /** Moves the faces of some slots, by matrices in the mesh's own coordinates. The rest go back. */
  move(matrices: Map<number, Matrix4>): void {
    this.motions.set(matrices);
    this.cullBackFaces(this.culls);
  }

  /** Hides all above a height. Call it again after `place`. */
  cutAt(height: number | null): void {
    const e = this.matrix.elements;
    if (height === null) this.uniforms.cut.value.set(0, 0, 0, -1);
    else this.uniforms.cut.value.set(e[2], e[6], e[10], e[14] - height);
  }

  /** False for a face that is hidden or cut away. */
  isShown(face: number): boolean {
    const { centroids } = this.triangles;
    const cut = this.uniforms.cut.value;
    const above =
      cut.x * centroids[face * 3] + cut.y * centroids[face * 3 + 1] + cut.z * centroids[face * 3 + 2];
    return above + cut.w <= 0 && !this.palette.isHidden(this.states.slot(face));
  }

  centroid(face: number): Vector3 {
    return new Vector3().fromArray(this.triangles.centroids, face * 3).applyMatrix4(this.matrixOf(face));
  }

  normal(face: number): Vector3 {
    return new Vector3().fromArray(this.triangles.normals, face * 3).transformDirection(this.matrixOf(face));
  }

  private matrixOf(face: number): Matrix4 {
    return this.motions.of(this.states.slot(face))?.clone().premultiply(this.matrix) ?? this.matrix;
  }

  /** The box around the faces of some slots, and the mean of their normals, weighted by area. */
  measure(slots: Set<number>): { box: Box3; facing: Vector3 } {
    const { corners, normals, areas, count } = this.triangles;
    const [box, facing, scratch] = [new Box3(), new Vector3(), new Vector3()];
    const wanted = new Uint8Array(65536);
    for (const slot of slots) wanted[slot] = 1;
    let area = 0;
    for (let face = 0; face < count; face++) {
      if (!wanted[this.states.slot(face)]) continue;
      for (let k = 0; k < 9; k += 3) box.expandByPoint(scratch.fromArray(corners, face * 9 + k));
      facing.addScaledVector(scratch.fromArray(normals, face * 3), areas[face]);
      area += areas[face];
    }
    const agreement = facing.length() / (area || 1);
    return {
      box: box.applyMatrix4(this.matrix),
      facing: facing.transformDirection(this.matrix).multiplyScalar(agreement),
    };
  }

  async setTexture(number: number, of: number, file: Blob): Promise<void> {
    const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
    let image = await createImageBitmap(file, options);
    const shrink = Math.sqrt(TEXEL_BUDGET / of / (image.width * image.height));
    if (shrink < 1) {
      const [resizeWidth, resizeHeight] = [image.width, image.height].map((side) => Math.ceil(side * shrink));
      const whole = image;
      image = await createImageBitmap(whole, {
        ...options,
        resizeWidth,
        resizeHeight,
        resizeQuality: "high",
      });
      whole.close();
    }
    const texture = new Texture(image);
    Object.assign(texture, { flipY: false, wrapS: RepeatWrapping, wrapT: RepeatWrapping, needsUpdate: true });
    this.mesh.material.forEach(({ uniforms }, i) => {
      if (this.textureOf[i] === number) [uniforms.map.value, uniforms.hasMap.value] = [texture, true];
    });
  }
}

function boundsOf({ corners, count }: Triangles): Box3 {
  const [box, point] = [new Box3(), new Vector3()];
  const step = 3 * Math.ceil(count / 100_000); // a sample is enough to frame the view
  for (let i = 0; i < corners.length; i += step) box.expandByPoint(point.fromArray(corners, i));
  return box;
}

/** An index orders the draw calls by material and leaves each corner its number. */
function groupByMaterial(geometry: BufferGeometry, { faces, face_materials, materials }: MeshData): void {
  if (!face_materials || materials.length < 2) {
    geometry.addGroup(0, faces.length, 0);
    return;
  }
  const { starts, members } = groupByKey(face_materials, materials.length);
  const index = new Uint32Array(faces.length);
  for (let i = 0; i < index.length; i++) index[i] = members[Math.floor(i / 3)] * 3 + (i % 3);
  geometry.setIndex(new BufferAttribute(index, 1));
  for (let i = 0; i < materials.length; i++)
    geometry.addGroup(starts[i] * 3, (starts[i + 1] - starts[i]) * 3, i);
}
