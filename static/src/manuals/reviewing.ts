import { inWindow, onCanvas } from "../team/canvas-points";
import type { Reviewable } from "../team/team-state";
import type { Tabs } from "../ui/tabs";
import type { Tab, Workspace } from "./workspace";

/** A comment's spot is a point of a page with what was in view of it, or a face of the model with its camera. */
export function reviewing(workspace: Workspace, tabs: Tabs<Tab>): Reviewable {
  const { manual, page, model } = workspace;
  const showTab = (name: unknown) =>
    // Older comments call the last tab "Pose".
    tabs.show(
      tabs.all.find((tab) => name && tab.name.toLowerCase().startsWith(String(name).toLowerCase())) ??
        tabs.current,
    );
  const select = (id: unknown) => {
    const piece = manual.steps.flatMap((step) => step.pieces).find((each) => each.id === id);
    const fitting = manual.row("fitting", id as string);
    if (piece) manual.selectPiece(piece);
    else if (fitting) [manual.stepId.value, workspace.fittings.selectedId.value] = [fitting.step, fitting.id];
    else if (manual.steps.some((step) => step.id === id)) manual.stepId.value = id as string;
    else if (manual.parts.value.some((part) => part.id === id)) manual.selectPart(id as string);
  };
  const goTo: Reviewable["goTo"] = ({ target, phase = "" }) => {
    showTab(phase);
    select(target);
    workspace.showStep();
  };
  return {
    document: manual.document,
    selection: () => (manual.step ? `step ${manual.steps.indexOf(manual.step) + 1}` : ""),
    goTo,
    present: (target) => goTo({ target, phase: manual.row("fitting", target) ? "steps" : "poses" }),
    spotAt(point) {
      const common = { tab: tabs.current.name, selected: manual.piece?.id ?? manual.step?.id };
      const [onPage, onModel] = [onCanvas(page.canvas, point), onCanvas(model.viewport.canvas, point)];
      if (onPage) {
        const { x, y, zoom } = page.view.value;
        const seen = [-x, -y, page.canvas.clientWidth - x, page.canvas.clientHeight - y].map(
          (value) => value / zoom,
        );
        return { ...common, page: page.page.value, at: [(onPage.x - x) / zoom, (onPage.y - y) / zoom], seen };
      }
      const hit = onModel && model.viewport.pick(onModel);
      return hit && { ...common, face: hit.face, pose: model.viewport.rig.pose };
    },
    locate(spot) {
      const { viewport } = model;
      const { x, y, zoom } = page.view.value;
      void viewport.moves.value;
      if (typeof spot.face === "number")
        return inWindow(viewport.canvas, viewport.project(viewport.surface.centroid(spot.face)));
      if (spot.page !== page.page.value || !Array.isArray(spot.at)) return undefined;
      return inWindow(page.canvas, { x: x + spot.at[0] * zoom, y: y + spot.at[1] * zoom });
    },
    visit(spot) {
      showTab(spot.tab);
      select(spot.selected);
      if (typeof spot.page === "number") page.show(spot.page, spot.seen as Parameters<typeof page.show>[1]);
      else if (spot.pose) model.viewport.rig.flyTo(spot.pose as typeof model.viewport.rig.pose);
    },
  };
}
