import { DataTexture, FloatType, Matrix4, RGBAFormat } from "three";

const ROW = 256;
const REST = new Matrix4().elements;

/**
 * How the faces of each slot are moved, in the mesh's coordinates. A slot has three texels, the rows of its
 * matrix less those of the identity, so that zeros leave it where it is.
 */
export class Motions {
  readonly uniforms = { motions: { value: textureOf(1) }, motionRows: { value: 0 } };
  private matrices = new Map<number, Matrix4>();

  get isEmpty(): boolean {
    return !this.matrices.size;
  }

  of(slot: number): Matrix4 | undefined {
    return this.matrices.get(slot);
  }

  /** Slots that are not named go back to rest. */
  set(matrices: Map<number, Matrix4>): void {
    const { motions, motionRows } = this.uniforms;
    this.matrices = matrices;
    motionRows.value = Math.floor(Math.max(-1, ...matrices.keys()) / ROW) + 1;
    if (motionRows.value > motions.value.image.height) {
      motions.value.dispose();
      motions.value = textureOf(motionRows.value);
    }
    const data = (motions.value.image.data as Float32Array).fill(0);
    for (const [slot, { elements }] of matrices) {
      for (let i = 0; i < 12; i++) {
        const at = (i % 4) * 4 + (i >> 2);
        data[slot * 12 + i] = elements[at] - REST[at];
      }
    }
    motions.value.needsUpdate = true;
  }
}

function textureOf(rows: number): DataTexture {
  const texture = new DataTexture(new Float32Array(rows * ROW * 12), ROW * 3, rows, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}
