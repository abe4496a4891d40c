import { effect } from "@preact/signals";
import { Matrix4 } from "three";
import type { MadeUpInside } from "../../api-types";
import { Boards } from "../../viewport/boards";
import type { Label } from "../labels";
import { endsOf } from "./joint";
import type { Simulation } from "./simulation";

/** Draws the made-up inside of each part that is not shut, until what it returns is called. */
export function showInsides(simulation: Simulation): () => void {
  const { editor } = simulation;
  const { structure, player } = editor;
  const { viewport } = editor.workspace.display;
  const boards = new Boards(viewport);
  /** The last that came for each part, which stays while a newer one is awaited. */
  const latest = new Map<string, MadeUpInside | null>();

  const insideOf = (part: Label) => {
    const joint = part === editor.part ? editor.joint : structure.jointOf(part);
    if (!joint || simulation.insideOf(part).off || editor.workspace.display.isHidden(part)) return undefined;
    const isShut = Math.abs((player.values.value.get(part.id) ?? joint.state) - endsOf(joint).closed) < 1e-3;
    if (!editor.draft.value && (!isShut || part === editor.part)) {
      const answer = simulation.insides.get(simulation.insideQuestion(part, joint));
      if (answer) latest.set(part.id, answer.inside);
    }
    return isShut ? undefined : latest.get(part.id);
  };
  const posed = (matrices: number[][], label: Label | undefined) => {
    const pose = player.poseOf(label) ?? new Matrix4();
    return matrices.map((each) => new Matrix4().fromArray(each).premultiply(pose));
  };
  const stop = effect(() =>
    boards.show(
      structure.movingParts.flatMap((part) => {
        const inside = insideOf(part);
        return inside ? [...posed(inside.moving, part), ...posed(inside.fixed, structure.baseOf(part))] : [];
      }),
    ),
  );
  return () => {
    stop();
    boards.dispose();
  };
}
