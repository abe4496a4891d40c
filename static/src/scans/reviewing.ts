import { Box3, Vector3 } from "three";
import { inWindow, onCanvas } from "../team/canvas-points";
import type { Reviewable } from "../team/team-state";
import type { Tabs } from "../ui/tabs";
import type { Pose } from "../viewport/camera-rig";
import type { Tab } from "./tab";
import type { Workspace } from "./workspace";

const AROUND_A_FACE = 0.8;

/** A comment's spot is a face, with the camera and the tab in which it was made. */
export function reviewing({ scan, display }: Workspace, tabs: Tabs<Tab>): Reviewable {
  const { viewport, navigation } = display;
  const { surface, rig, canvas } = viewport;
  const showTab = (name: unknown) =>
    tabs.show(tabs.all.find((tab) => tab.name.toLowerCase() === name) ?? tabs.all[0]);
  const isFace = (face: unknown): face is number =>
    Number.isInteger(face) && (face as number) < surface.triangles.count;
  return {
    document: scan.document,
    selection: () => scan.active?.fullName ?? "",
    goTo({ target, face, phase, key }) {
      const label = scan.labels.value.get(target);
      showTab(key?.startsWith("details") ? "details" : phase);
      if (label) scan.select(label.id);
      if (isFace(face)) {
        const size = new Vector3().setScalar(AROUND_A_FACE);
        navigation.show(new Box3().setFromCenterAndSize(surface.centroid(face), size), surface.normal(face));
      } else if (label) display.flyTo(label);
    },
    present(id) {
      const label = scan.labels.value.get(id);
      if (!label) return;
      const joints = scan.document.replica.state.records("joint");
      showTab(label.parts.some((part) => joints.has(part.id)) ? "motion" : "boxes");
      scan.select(id);
      display.flyTo(label);
      tabs.current.present?.(label);
    },
    spotAt(point) {
      const at = onCanvas(canvas, point);
      const hit = at && viewport.pick(at);
      return hit && { face: hit.face, pose: rig.pose, tab: tabs.current.name.toLowerCase() };
    },
    locate({ face }) {
      void viewport.moves.value;
      if (!isFace(face)) return undefined;
      const point = surface.centroid(face);
      return point.clone().sub(rig.camera.position).dot(rig.forward) > 0
        ? inWindow(canvas, viewport.project(point))
        : undefined;
    },
    visit({ face, pose, tab }) {
      showTab(tab);
      if (isFace(face)) scan.select(scan.labelAt(face)?.id ?? null);
      if ((pose as Pose | undefined)?.position) rig.flyTo(pose as Pose);
    },
  };
}
