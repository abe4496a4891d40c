/** Steps that are proposed from the numbers printed on the pages. */

import { batch } from "@preact/signals";
import * as icons from "lucide-preact";
import { v4 as uuid } from "uuid";
import { api } from "../../api";
import { CommandButton } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { toast, toastError } from "../../ui/toasts";
import { PAGES, PATH } from "../manual";
import { ProposalBanner } from "../panels/proposal-banner";
import { inBox } from "../records";
import type { Place, Workspace } from "../workspace";
import { createSteps } from "./edits";

export function stepProposals(workspace: Workspace) {
  const { manual, page, stepOffers } = workspace;
  const isMarked = (place: Place) =>
    manual.steps.some(
      ({ page: its, box }) =>
        its === place.page && inBox(place.box, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2),
    );
  const open = () => stepOffers.value.filter((place) => !isMarked(place));
  /** The first on the page that is shown. */
  const current = () => open().find((place) => place.page === page.page.value);
  const goOn = () => {
    const next = open().find((place) => place.page >= page.page.value);
    if (next && !current()) page.show(next.page);
  };
  const accept = (places: Place[]) =>
    batch(() => {
      const steps = places.map((place) => ({ ...place, id: uuid() }));
      manual.edit(createSteps(manual, steps), "machine");
      manual.stepId.value = steps[0].id;
    });
  const onCurrent = (use: (place: Place) => void) => ({
    isEnabled: () => open().length > 0,
    run() {
      const place = current();
      if (place) use(place);
      else page.show(open()[0].page);
      if (place) goOn();
    },
  });
  const find = async () => {
    stepOffers.value = [];
    for (const number of PAGES.keys()) {
      const { boxes } = await api("GET", `${PATH}pages/${number}/steps/`);
      const wasEmpty = !open().length;
      stepOffers.value = [...stepOffers.value, ...boxes.map((box) => ({ page: number, box }))];
      if (wasEmpty && open().length) page.show(number);
    }
    if (!open().length) toast("No further step numbers were found. Drag a box around each step.");
  };
  const commands = {
    find: {
      name: "Propose steps from their printed numbers",
      keys: ["G"],
      icon: icons.Sparkles,
      isEnabled: () => !manual.isBusy,
      run: () => manual.whileBusy(find()).catch(toastError),
    },
    accept: {
      name: "Accept the proposed step",
      keys: ["Enter"],
      icon: icons.Check,
      ...onCurrent((place) => accept([place])),
    },
    skip: {
      name: "Skip the proposed step",
      keys: ["X"],
      icon: icons.SkipForward,
      ...onCurrent((place) => (stepOffers.value = stepOffers.value.filter((each) => each !== place))),
    },
    all: {
      name: "Accept all proposed steps",
      keys: ["Shift+Enter"],
      icon: icons.CheckCheck,
      isEnabled: () => open().length > 0,
      run: () => accept(open()),
    },
  } satisfies Record<string, Command>;

  function Banner() {
    return open().length ? (
      <ProposalBanner
        text={current() ? "Keep this step if it joins parts." : "Steps are proposed on other pages."}
        accept={commands.accept}
        acceptText={current() ? "Accept" : "Show"}
        onDismiss={() => workspace.dismissProposal()}
      >
        {current() && <CommandButton command={commands.skip} text="Skip" />}
        <CommandButton command={commands.all} text={`Accept all ${open().length}`} />
      </ProposalBanner>
    ) : null;
  }

  return {
    commands,
    current,
    onPage: () => open().filter((place) => place.page === page.page.value),
    accept,
    Banner,
  };
}

export type StepProposals = ReturnType<typeof stepProposals>;
