/** The fill as a proposal, which the Strokes and Masks tabs both show. */

import { computed } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Runs } from "../../document/patch";
import type { Command } from "../../ui/shortcuts";
import type { Rgb } from "../../viewport/palette";
import { tint } from "../page/layers";
import { ProposalBanner } from "../panels/proposal-banner";
import type { Workspace } from "../workspace";

export function fillProposal({ manual, filler, page }: Workspace) {
  const isShown = () =>
    Boolean(manual.step) && filler.proposing.value === manual.step?.id && filler.proposal.value.length > 0;
  const accept: Command = {
    name: "Accept the proposed masks",
    keys: ["Enter"],
    icon: icons.Check,
    isEnabled: isShown,
    run: () => filler.accept(),
  };
  const layer = computed(() => {
    const [{ step }, fill] = [manual, filler.fill.value];
    if (!isShown() || !fill || step?.page !== page.page.value) return undefined;
    const areas = step.pieces.map(({ id, color }): [Runs, Rgb] => [
      fill.masks.find(({ piece }) => piece === id)?.runs ?? [],
      color,
    ]);
    return tint(step.page, areas, 0.4);
  });
  return { accept, layer };
}

export function FillBanner({
  workspace: { manual, filler },
  accept,
}: {
  workspace: Workspace;
  accept: Command;
}) {
  if (accept.isEnabled?.()) {
    return (
      <ProposalBanner
        text="Masks filled from the strokes. Accepting replaces painted, retouched and imported ones."
        accept={accept}
        onDismiss={() => (filler.proposing.value = "")}
      />
    );
  }
  return !filler.isBusy && filler.isBehind.value ? (
    <div class="banner" role="status">
      <span>The filled masks are behind their strokes.</span>
      <button type="button" class="button" onClick={() => (filler.proposing.value = manual.step?.id ?? "")}>
        Show the fill
      </button>
    </div>
  ) : null;
}
