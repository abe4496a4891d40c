/** How a proposed step is shown and answered. */

import { computed } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Runs } from "../../document/patch";
import { CommandButton, IconButton } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toastError } from "../../ui/toasts";
import { Look, type Rgb } from "../../viewport/palette";
import { PAGES } from "../manual";
import type { Styling } from "../model-view";
import { NOTHING, tint } from "../page/layers";
import { Chips, ListRow, nameOf, Section } from "../panels/pieces";
import { ProposalBanner } from "../panels/proposal-banner";
import { labelOf, NEUTRAL } from "../plan";
import { Overlay } from "../pose/overlay";
import type { Pixel } from "../records";
import type { Workspace } from "../workspace";
import { isStep, type OfferedPiece } from "./proposer";

function noteOn({ pixels, pose, isDropped }: OfferedPiece): string {
  const has = [pixels.length && "mask", pose && "pose"].filter(Boolean).join(" and ");
  return isDropped ? "left to you" : has || "not found";
}

export function stepProposals(workspace: Workspace) {
  const { manual, page, model, proposer } = workspace;
  const { offers } = proposer;
  const onSubject = (run: () => void) => ({
    isEnabled: () => proposer.waiting.length > 0,
    run: () => (proposer.subject ? run() : proposer.goOn(true)),
  });
  const commands = {
    find: {
      name: "Propose steps, with their pieces, masks and poses",
      keys: ["G"],
      icon: icons.Sparkles,
      isEnabled: () => !manual.isBusy,
      run: () => manual.whileBusy(proposer.findSteps()).catch(toastError),
    },
    accept: {
      name: "Accept the proposed step",
      keys: ["Enter"],
      icon: icons.Check,
      ...onSubject(() => proposer.accept()),
    },
    skip: {
      name: "Skip the proposed step",
      keys: ["X"],
      icon: icons.SkipForward,
      ...onSubject(() => proposer.skip()),
    },
    all: {
      name: "Mark all proposed boxes as steps",
      keys: ["Shift+Enter"],
      icon: icons.CheckCheck,
      isEnabled: () => offers.open.length > 0,
      run: () => proposer.mark(offers.open),
    },
  } satisfies Record<string, Command>;

  const kept = () => proposer.pieces.filter(({ isDropped }) => !isDropped);
  const layer = computed(() => {
    const areas = kept().map(({ pixels, color }): [Runs, Rgb] => [pixels, color]);
    return proposer.subject ? tint(proposer.subject.page, areas, 0.5) : NOTHING;
  });
  const styling: Styling = (part) => {
    const piece = proposer.pieces.find(({ members }) => members.includes(part));
    const together = proposer.loose.find(({ parts }) => parts.includes(part))?.parts ?? [part];
    const placement = model.exploded(together, manual.parts.value);
    return { color: piece?.color ?? NEUTRAL, look: piece ? Look.tinted : Look.bare, placement };
  };
  const pieceAt = ([x, y]: Pixel) => {
    const pixel = Math.floor(y) * PAGES[page.page.value].columns + Math.floor(x);
    return proposer.pieces.find(({ pixels }) =>
      pixels.some((start, i) => i % 2 === 0 && pixel >= start && pixel < start + pixels[i + 1]),
    );
  };

  /** What the banner says, and what its main button does. */
  const wording = (): [text: string, accept?: string] => {
    const [{ subject, pieces, choosesPieces }, answer] = [proposer, proposer.answer.value];
    const onlyBox = isStep(subject) ? undefined : "Keep the box";
    if (!subject) return ["Further steps are proposed.", "Show"];
    if (proposer.isBusy) return [`Looking for the ${choosesPieces ? "pieces" : "masks and poses"}…`, onlyBox];
    if (!answer) return ["Choose the step's other pieces."];
    if (answer.problem) return [answer.problem, onlyBox];
    if (!choosesPieces)
      return pieces.length
        ? [`Proposed for ${counted(pieces.length, "piece")}.`, "Accept"]
        : ["No more was found.", "Go on"];
    if (pieces.length < 2) return ["Add the pieces that this drawing joins, or skip it."];
    return [`This step joins ${counted(pieces.length, "piece")}.`, "Accept"];
  };

  function Banner() {
    if (offers.reading.value) {
      const text = `Looking for steps on page ${offers.reading.value} of ${PAGES.length}…`;
      return <ProposalBanner text={text} isBusy onDismiss={() => proposer.stop()} />;
    }
    const [text, acceptText] = wording();
    return proposer.waiting.length ? (
      <ProposalBanner
        text={text}
        isBusy={proposer.isBusy}
        accept={acceptText ? commands.accept : undefined}
        acceptText={acceptText}
        onDismiss={() => workspace.dismissProposal()}
      >
        {proposer.subject && <CommandButton command={commands.skip} text="Skip" />}
      </ProposalBanner>
    ) : null;
  }

  function Panel() {
    const { pieces, choosesPieces, loose } = proposer;
    if (!choosesPieces && !pieces.length) return null;
    const free = loose.filter(({ parts }) => !pieces.some(({ members }) => members.includes(parts[0])));
    return (
      <Section title={choosesPieces ? "Proposed pieces" : "Proposed masks and poses"}>
        {choosesPieces && <Chips nodes={free} onAdd={(parts) => proposer.acceptChanged(parts)} />}
        <ul>
          {pieces.map((piece) => (
            <ListRow
              key={labelOf(piece.members)}
              name={nameOf(piece)}
              color={piece.color}
              note={noteOn(piece)}
              onClick={() => proposer.toggleDropped(piece)}
            >
              {choosesPieces && (
                <IconButton
                  icon={icons.X}
                  name={`Take ${labelOf(piece.members)} out of the step`}
                  onClick={() => proposer.acceptChanged(piece.members)}
                />
              )}
            </ListRow>
          ))}
        </ul>
        {pieces.length > 0 && (
          <p class="muted">Click a piece that is in the wrong place, to leave its mask and pose out.</p>
        )}
      </Section>
    );
  }

  function Poses() {
    return (
      <g class="proposed-pieces">
        {kept().map(
          ({ picture, members }) => picture && <Overlay key={labelOf(members)} page={page} pose={picture} />,
        )}
      </g>
    );
  }

  return { commands, layer, styling, pieceAt, Banner, Panel, Poses };
}

export type StepProposals = ReturnType<typeof stepProposals>;
