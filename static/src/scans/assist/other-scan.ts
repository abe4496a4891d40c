import { effect, signal, untracked } from "@preact/signals";
import { Matrix4 } from "three";
import { api } from "../../api";
import type { FrameRecord } from "../../api-types";
import { ONLY } from "../../document/patch";
import { DocumentState } from "../../document/state";
import { toastError } from "../../ui/toasts";
import { Input } from "../../viewport/input";
import { Navigation } from "../../viewport/navigation";
import { Look, type Rgb } from "../../viewport/palette";
import { Shading } from "../../viewport/shaders";
import { Surface } from "../../viewport/surface";
import type { MeshData } from "../../viewport/triangles";
import { Viewport } from "../../viewport/viewport";
import { fetchArrays, loadTextures } from "../files";
import { frameMatrix } from "../frame";
import { FACES, family, type Label } from "../labels";
import type { Workspace } from "../workspace";

const OVERLAID: Rgb = [255, 130, 0];

export interface Sibling {
  id: number;
  name: string;
  document: string;
  revision: number;
  progress: number;
  face_count: number;
}

export type Showing = "beside" | "over" | "alone";

/** Another scan of the scene, to look at: in a view of its own, or laid over this scan. */
export class OtherScan {
  readonly viewport: Viewport;
  readonly navigation: Navigation;
  readonly input: Input;
  /** From it to this scan, both in metres with Z up. Without one, its view moves on its own. */
  readonly alignment = signal<Matrix4 | null>(null);
  private readonly state = signal(new DocumentState({}));
  private revision = -1;

  static async open(workspace: Workspace, about: Sibling): Promise<OtherScan> {
    const data = await fetchArrays<MeshData>(about, "mesh");
    const other = new OtherScan(workspace, about, new Surface(data), data.origin);
    await other.catchUp(about);
    loadTextures(about, data, other.viewport).catch(toastError);
    return other;
  }

  private constructor(
    private readonly workspace: Workspace,
    readonly about: Sibling,
    readonly surface: Surface,
    private readonly origin: [number, number, number],
  ) {
    this.viewport = new Viewport(surface);
    this.navigation = new Navigation(this.viewport);
    this.input = new Input(this.viewport, this.navigation, false);
  }

  /** Reads its labels again, if it has been edited since they were read. */
  async catchUp({ revision, document }: Sibling): Promise<void> {
    if (revision <= this.revision) return;
    const snapshot = await api("GET", `documents/${document}/`);
    const state = new DocumentState(snapshot.lengths);
    state.apply(snapshot.ops);
    state.array(FACES).forEach((slot, face) => void this.surface.states.setSlot(face, slot));
    [this.revision, this.state.value] = [snapshot.revision, state];
  }

  labelAt(face: number): Label | undefined {
    const state = this.state.value;
    return this.workspace.scan.labels.value.get(state.idOf(state.array(FACES)[face]));
  }

  /** Follows the workspace's camera and way of drawing until the returned function is called. */
  show(how: Exclude<Showing, "alone">, selected: () => Label | undefined): () => void {
    const { surface, viewport } = this;
    const { display, scan } = this.workspace;
    const main = display.viewport;
    const host = how === "over" ? main : viewport;
    host.scene.add(surface.mesh);
    viewport.resize();
    const stops = [
      effect(() => {
        const upright = new Matrix4().fromArray(
          frameMatrix(this.state.value.records<FrameRecord>("frame").get(ONLY) as FrameRecord),
        );
        upright.multiply(new Matrix4().makeTranslation(...this.origin));
        surface.place(upright.premultiply(this.alignment.value ?? new Matrix4()));
        viewport.rig.bounds = surface.bounds;
        if (!this.alignment.value) untracked(() => this.navigation.overview(false));
      }),
      effect(() => {
        const bottom = (this.alignment.value ? scan.surface : surface).bounds.min.z;
        surface.cullBackFaces(display.seeIn.value);
        surface.cutAt(display.cut.value < 1 ? bottom + display.cutHeight : null);
        host.invalidate();
      }),
      effect(() => {
        const active = selected();
        surface.uniforms.shading.value = Shading[how === "over" ? "shaded" : display.shading.value];
        surface.uniforms.opacity.value = how === "over" ? 0.8 : display.opacity.value;
        surface.palette.set(0, OVERLAID, how === "over" ? Look.tinted : Look.bare);
        for (const label of scan.labels.value.all) {
          const look =
            how === "beside" && active && family(active).includes(label) ? Look.active : Look.tinted;
          const color = how === "over" ? OVERLAID : display.colorOf(label);
          surface.palette.set(
            this.state.value.slotOf(label.id),
            color,
            display.isHidden(label) ? Look.hidden : look,
          );
        }
        host.invalidate();
      }),
      ...(how === "beside" ? [this.link(main, viewport), this.link(viewport, main)] : []),
    ];
    return () => {
      for (const stop of stops) stop();
      host.scene.remove(surface.mesh);
      main.redraw();
    };
  }

  private link(leader: Viewport, follower: Viewport): () => void {
    const isMain = leader !== this.viewport;
    let seen = leader.moves.peek();
    return effect(() => {
      const [moves, isLinked] = [leader.moves.value, this.alignment.value !== null];
      // When the views are linked anew, it is this scan's that leads.
      const leads = isMain || moves !== seen;
      seen = moves;
      const { pose } = leader.rig;
      if (isLinked && leads && JSON.stringify(pose) !== JSON.stringify(follower.rig.pose))
        follower.rig.pose = pose;
    });
  }
}
