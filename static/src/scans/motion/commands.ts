import * as icons from "lucide-preact";
import type { Command } from "../../ui/shortcuts";
import { toastError } from "../../ui/toasts";
import { MOBILITIES } from "../naming";
import type { MotionEditor } from "./editor";
import { endsOf, withContinuous, withEnds } from "./joint";
import type { MotionTools } from "./tools";

export function motionCommands(editor: MotionEditor, tools: MotionTools, deselect: Command) {
  const { player, structure, simulation } = editor;
  const { scan, input } = editor.workspace;
  const isEnabled = () => editor.joint !== undefined && !editor.draft.value;
  const step = (by: number) => ({
    isEnabled: () => editor.suggestions.length > 0,
    run: () => editor.choose(editor.rank === undefined ? 0 : editor.rank + by),
  });
  const playing = (what: "one" | "all", parts: () => typeof structure.movingParts) => ({
    run: () => (player.playing.value === what ? player.rest() : player.play(what, parts())),
    isOn: () => player.playing.value === what,
    isEnabled: () => parts().length > 0,
  });
  const nextMobility = () => {
    const label = scan.active;
    if (!label) return;
    const at = MOBILITIES.findIndex(([each]) => each === structure.mobilityOf(label));
    const ofPart = structure.isMoving(label) ? "fixed" : "moving";
    editor.setMobility(label, label.owner ? ofPart : MOBILITIES[(at + 1) % MOBILITIES.length][0]);
  };
  const stopAtHits = () =>
    editor.change((joint) => {
      const [hits, { closed, open }] = [editor.hits ?? [], endsOf(joint)];
      const stop = (end: number) =>
        hits.find(({ value }) => (value - joint.state) * (end - joint.state) > 0)?.value;
      return withEnds(joint, stop(closed) ?? closed, stop(open) ?? open);
    });
  const leave = () => {
    if (input.isBusy) input.cancel();
    else if (tools.current.value !== "adjust") tools.current.value = "adjust";
    else if (editor.part && editor.rank !== undefined && structure.jointOf(editor.part)) editor.choose();
    else if (player.values.value.size) player.rest();
    else deselect.run();
  };
  return {
    accept: {
      name: "Accept the joint, and go to the next part",
      keys: ["Enter"],
      run: () => input.isBusy || editor.accept().catch(toastError),
    },
    next: { name: "Next suggestion", keys: ["N", "ArrowRight"], icon: icons.Sparkles, ...step(1) },
    previous: { name: "Previous suggestion", keys: ["Shift+N", "ArrowLeft"], ...step(-1) },
    play: {
      name: "Play this joint",
      keys: ["K"],
      icon: icons.Play,
      ...playing("one", () => (editor.part && editor.joint ? [editor.part] : [])),
    },
    playAll: {
      name: "Play all joints",
      keys: ["Shift+K"],
      icon: icons.ListVideo,
      ...playing("all", () => structure.movingParts.filter((each) => structure.jointOf(each))),
    },
    mobility: { name: "Fixed, moving or movable", keys: ["M"], run: nextMobility },
    kind: {
      name: "Turn or slide",
      keys: ["R"],
      isEnabled,
      run: () => editor.setKind(editor.joint?.kind === "rotation" ? "translation" : "rotation"),
    },
    continuous: {
      name: "Turn with or without limit",
      keys: ["Shift+O"],
      isEnabled: () => isEnabled() && editor.joint?.kind === "rotation",
      run: () => editor.change((joint) => withContinuous(joint, !joint.continuous)),
    },
    inside: {
      name: "Switch the made-up inside on or off",
      keys: ["Shift+I"],
      isEnabled,
      run: () =>
        editor.part && simulation.setInside(editor.part, { off: !simulation.insideOf(editor.part).off }),
    },
    trial: {
      name: "Try the room in MuJoCo",
      keys: ["Shift+E"],
      icon: icons.FlaskConical,
      isEnabled: () => !simulation.running.value,
      run: () => simulation.runTrial().catch(toastError),
    },
    flip: {
      name: "Open the other way",
      keys: ["F"],
      icon: icons.ArrowLeftRight,
      isEnabled,
      run() {
        editor.change((joint) => ({ ...joint, axis: joint.axis.clone().negate() }));
        editor.showOnce();
      },
    },
    stop: {
      name: "End the range where the part hits its base",
      keys: ["L"],
      icon: icons.ArrowRightToLine,
      isEnabled: () => Boolean(editor.hits?.length),
      run: stopAtHits,
    },
    copy: {
      name: "Copy the joint to its siblings",
      keys: ["X"],
      icon: icons.Copy,
      isEnabled,
      run: () => editor.copy(false).catch(toastError),
    },
    mirror: {
      name: "Mirror the joint to the other door",
      keys: ["Shift+X"],
      icon: icons.FlipHorizontal2,
      isEnabled,
      run: () => editor.copy(true).catch(toastError),
    },
    remove: {
      name: "Delete the joint",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      isEnabled: () => Boolean(editor.part && structure.jointOf(editor.part)),
      run: () => editor.part && editor.removeJoint(editor.part),
    },
    leave: { name: "Leave the tool, the suggestions or the pose", keys: ["Escape"], run: leave },
  } satisfies Record<string, Command>;
}

export type MotionCommands = ReturnType<typeof motionCommands>;
