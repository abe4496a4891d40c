import { batch, signal } from "@preact/signals";
import type { Fit, Solution } from "../../api-types";
import type { Op } from "../../document/patch";
import { deleteItem } from "../../ui/deleting";
import { stopAll } from "../../ui/stopping";
import { keepAsking } from "../latest";
import type { Manual } from "../manual";
import { shapeOf } from "../plan";
import {
  add,
  type Camera,
  nextOrder,
  type Pixel,
  pixelsOf,
  type Row,
  remove,
  set,
  type Xyz,
} from "../records";
import { cameraOf, isFromKeypoints } from "./cameras";

export type Keypoint = Row<"keypoint">;
export type Side = { point: Xyz } | { pixel: Pixel };

/** The current piece's keypoints, and the pose that follows from them. */
export class Poser {
  /** With the ids of the pairs that it was worked out from. */
  readonly solution = signal<(Solution & { piece: string; ids: string[] }) | undefined>(undefined);
  /** Whether `solution` is about an earlier pose, mask or set of pairs, while the next is worked out. */
  readonly isOutdated = signal(false);
  readonly scores = signal<Record<string, number | null>>({});
  readonly selectedId = signal("");
  /** Where a keypoint is while it is dragged. */
  readonly dragged = signal<({ id: string } & Side) | null>(null);
  /** The pieces whose keypoints were edited here and are still to be solved. */
  private readonly pending = signal<string[]>([]);

  constructor(private readonly manual: Manual) {
    keepAsking(
      () => {
        const piece = this.pending.value.find((id) => manual.row("piece", id));
        return piece ? { piece, pairs: this.pairsOf(piece) } : undefined;
      },
      ({ piece, pairs }) => this.solve(piece, pairs),
      (solution, question) => solution && question && this.keep(question.piece, solution),
    );
  }

  get isBusy(): boolean {
    return this.pending.value.some((id) => this.manual.row("piece", id));
  }

  get keypoints(): Keypoint[] {
    return this.keypointsOf(this.manual.piece?.id);
  }

  /** Keeps the solution and the scores up to date. Returns a function that stops it. */
  watch(): () => void {
    const { manual } = this;
    return stopAll(
      keepAsking(
        () => {
          const { piece, step } = manual;
          if (!piece || !step || this.isBusy) return undefined;
          const saved = this.dragged.value ? undefined : manual.row("pose", piece.id);
          const inputs = [manual.keyOf(pixelsOf(step)), shapeOf(piece.members)];
          return { piece: piece.id, pairs: this.pairsOf(piece.id), camera: saved && cameraOf(saved), inputs };
        },
        async ({ piece, pairs, camera }) => {
          const solution = {
            ...(await this.solve(piece, pairs, camera)),
            piece,
            ids: pairs.map(({ id }) => id),
          };
          if (this.dragged.value) this.solution.value = solution; // a drag outruns its answers
          return solution;
        },
        (solution) => {
          this.isOutdated.value = !solution && !this.dragged.value;
          if (solution || this.solution.value?.piece !== manual.piece?.id) this.solution.value = solution;
        },
      ),
      keepAsking(
        () => [
          manual.rows("pose"),
          manual.facesKey.value,
          manual.rows("piece"),
          manual.step && manual.keyOf(pixelsOf(manual.step)),
        ],
        () => manual.ask("scores"),
        (answer) => {
          const others = Object.entries(this.scores.value).filter(([id]) => id !== manual.piece?.id);
          this.scores.value = answer?.iou ?? Object.fromEntries(others);
        },
      ),
    );
  }

  /** Completes the first keypoint that lacks this side, or starts a new one. */
  place(side: Side): void {
    const { piece } = this.manual;
    const waiting = this.keypoints.find((each) => !("point" in side ? each.point : each.pixel));
    if (waiting) this.edit([set("keypoint", waiting.id, side)]);
    else if (piece)
      this.edit([add("keypoint", { piece: piece.id, order: nextOrder(this.keypoints), ...side })], false);
  }

  drop(): void {
    const { dragged } = this;
    batch(() => {
      const { id, ...side } = dragged.value ?? { id: "" };
      dragged.value = null;
      if (id) this.edit([set("keypoint", id, side)]);
    });
  }

  /** Deleting a keypoint solves the pose again only if that pose came from the keypoints. */
  delete(keypoint: Keypoint): void {
    const { manual, keypoints } = this;
    const saved = manual.row("pose", keypoint.piece);
    const changesPose = Boolean(keypoint.point && keypoint.pixel) && (!saved || isFromKeypoints(saved));
    const ids = keypoints.map(({ id }) => id);
    deleteItem(manual.undoer, {
      what: `keypoint ${ids.indexOf(keypoint.id) + 1}`,
      item: keypoint.id,
      siblings: ids,
      remove: () => this.edit(remove("keypoint", [keypoint]), changesPose),
      select: (neighbour) => (this.selectedId.value = neighbour ?? ""),
    });
  }

  adopt(fit: Fit): void {
    if (this.manual.piece) this.manual.edit([set("pose", this.manual.piece.id, cameraOf(fit))], "machine");
  }

  private edit(ops: Op[], changesPose = true): string | undefined {
    const { piece } = this.manual;
    return batch(() => {
      if (piece && changesPose) this.pending.value = [...this.pending.value, piece.id];
      return this.manual.edit(ops);
    });
  }

  private keypointsOf(piece: string | undefined): Keypoint[] {
    const dragged = this.dragged.value;
    return this.manual
      .rows("keypoint")
      .flatMap((row) => (row.piece !== piece ? [] : row.id === dragged?.id ? { ...row, ...dragged } : row));
  }

  private pairsOf(piece: string): Keypoint[] {
    return this.keypointsOf(piece).filter(({ point, pixel }) => point && pixel);
  }

  private solve(piece: string, pairs: Keypoint[], camera?: Camera): Promise<Solution> {
    return this.manual.ask("pose", {
      piece,
      pairs: pairs.flatMap(({ point, pixel }) => (point && pixel ? { point, pixel } : [])),
      camera,
    });
  }

  /** Saves the solved pose. If there is none, the saved pose is removed only if it came from keypoints. */
  private keep(piece: string, { pose }: Solution): void {
    const saved = this.manual.row("pose", piece);
    batch(() => {
      this.manual.follow(
        pose
          ? [set("pose", piece, cameraOf(pose))]
          : saved && isFromKeypoints(saved)
            ? remove("pose", [saved])
            : [],
      );
      this.pending.value = this.pending.value.filter((id) => id !== piece);
    });
  }
}
