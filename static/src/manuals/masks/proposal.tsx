/** The fill as a proposal, which the Strokes and Masks tabs both show. */

import { computed } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Command } from "../../ui/shortcuts";
import { coloredRuns, tint } from "../page/layers";
import { nameOf } from "../panels/pieces";
import { ProposalBanner } from "../panels/proposal-banner";
import type { Workspace } from "../workspace";

export function fillProposal({ manual, filler, page }: Workspace) {
  const accept: Command = {
    name: "Accept the proposed masks",
    keys: ["Enter"],
    icon: icons.Check,
    isEnabled: () => Boolean(filler.proposal.value),
    run: () => filler.accept(),
  };
  const layer = computed(() => {
    const [{ step }, proposal] = [manual, filler.proposal.value];
    if (!proposal || step?.page !== page.page.value) return undefined;
    return tint(step.page, coloredRuns(manual, step, proposal.slots), 0.4);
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
  const proposal = filler.proposal.value;
  if (proposal) {
    const replaced = proposal.pieces
      .filter((piece) => !filler.follows(piece))
      .map((piece) => `the ${manual.row("mask", piece.id)?.made} mask of ${nameOf(piece).toLowerCase()}`);
    const effect = replaced.length ? ` Accepting replaces ${replaced.join(" and ")}.` : "";
    return (
      <ProposalBanner
        text={`Masks filled from the strokes.${effect}`}
        accept={accept}
        onDismiss={() => (filler.proposing.value = null)}
      />
    );
  }
  return !filler.isBusy && filler.isBehind.value ? (
    <div class="banner" role="status">
      <span>The filled masks are behind their strokes.</span>
      <button type="button" class="button" onClick={() => filler.propose([])}>
        Show the fill
      </button>
    </div>
  ) : null;
}
