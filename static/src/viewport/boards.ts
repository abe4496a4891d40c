import { BoxGeometry, InstancedMesh, type Matrix4, ShaderMaterial } from "three";
import type { Viewport } from "./viewport";

const MOST = 4096;

const VERTEX = /* glsl */ `
  uniform vec4 cut;
  out float aboveCut;
  out vec3 seenAt;
  out vec3 corner;

  void main() {
    vec4 at = instanceMatrix * vec4(position, 1.0);
    aboveCut = dot(cut, at);
    corner = position;
    seenAt = (modelViewMatrix * at).xyz;
    gl_Position = projectionMatrix * vec4(seenAt, 1.0);
  }`;

const FRAGMENT = /* glsl */ `
  in float aboveCut;
  in vec3 seenAt;
  in vec3 corner;

  void main() {
    vec3 normal = normalize(cross(dFdx(seenAt), dFdy(seenAt)));
    float light = 0.5 + 0.25 * abs(dot(normal, normalize(seenAt))) + 0.3 * max(dot(normal, vec3(-0.35, 0.75, 0.56)), 0.0);
    // On a side, one coordinate is at its end everywhere. At an edge, two are.
    vec3 pixels = (1.0 - abs(corner)) / max(fwidth(corner), 1e-5);
    float toEdge = max(min(pixels.x, pixels.y), min(max(pixels.x, pixels.y), pixels.z));
    if (aboveCut > 0.0) discard;
    gl_FragColor = vec4(vec3(0.74, 0.85, 0.95) * light * mix(0.55, 1.0, smoothstep(0.3, 1.3, toEdge)), 1.0);
  }`;

/** Boxes that are drawn with a surface. They are pale blue and outlined, so that none passes for scanned. */
export class Boards {
  private readonly mesh: InstancedMesh<BoxGeometry, ShaderMaterial>;

  constructor(private readonly viewport: Viewport) {
    const uniforms = { cut: viewport.surface.uniforms.cut };
    const material = new ShaderMaterial({ uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT });
    this.mesh = new InstancedMesh(new BoxGeometry(2, 2, 2), material, MOST);
    this.mesh.matrixAutoUpdate = this.mesh.frustumCulled = this.mesh.visible = false;
    viewport.scene.add(this.mesh);
  }

  /** Each matrix takes the cube from -1 to 1 to its place, in metres with Z up. */
  show(matrices: Matrix4[]): void {
    const { mesh, viewport } = this;
    if (!matrices.length && !mesh.visible) return;
    // The mesh's own coordinates are small enough for single precision, also in a georeferenced scan.
    const toMesh = mesh.matrix.copy(viewport.surface.matrix).clone().invert();
    [mesh.count, mesh.visible] = [Math.min(matrices.length, MOST), matrices.length > 0];
    for (let i = 0; i < mesh.count; i++) mesh.setMatrixAt(i, toMesh.clone().multiply(matrices[i]));
    mesh.instanceMatrix.needsUpdate = mesh.matrixWorldNeedsUpdate = true;
    viewport.redraw();
  }

  dispose(): void {
    for (const each of [this.mesh, this.mesh.geometry, this.mesh.material]) each.dispose();
    this.mesh.removeFromParent();
    this.viewport.redraw();
  }
}
