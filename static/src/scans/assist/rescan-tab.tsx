import { effect } from "@preact/signals";
import { Blend, Columns2, DoorOpen, MapPin, RefreshCw, ScanLine, Square, X } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Overlay } from "../../api-types";
import { context } from "../../context";
import { CommandButton, Empty, IconButton, Select } from "../../ui/controls";
import { percent } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toastError } from "../../ui/toasts";
import { clicking } from "../../viewport/tools/clicking";
import type { Panel } from "../commands";
import type { Tab } from "../tab";
import type { Workspace } from "../workspace";
import type { OtherScan, Showing } from "./other-scan";
import { Pins } from "./pins";
import { PAIRS, Rescan } from "./rescan";
import { ReviewList, ReviewMarks, reviewCommands, reviewHint } from "./review-panel";

type Props = { rescan: Rescan; workspace: Workspace };

export function rescanTab({ workspace }: Panel): Tab {
  const rescan = new Rescan(workspace);
  const { views, actions } = commandsFor(rescan);
  const leave = () => (rescan.fitting.isOpen ? rescan.fitting.close() : workspace.scan.select(null));
  const reviewing = reviewCommands(() => rescan.review, leave);
  const run = () => (rescan.picked.value = rescan.matching.value = null);
  const cancel = { name: "Stop picking or matching", keys: ["Escape"], run };
  return {
    name: "Rescan",
    key: "Shift+R",
    open() {
      workspace.input.use(clicking(workspace.display, (hit) => rescan.clickHere(hit)));
      rescan.start().catch(toastError);
      const stop = effect(() => {
        const isOverlaid = rescan.showing.value === "over";
        rescan.carrying.isShown.value =
          rescan.review === rescan.carrying && !isOverlaid && !rescan.picked.value;
      });
      return () => {
        stop();
        rescan.carrying.isShown.value = false;
      };
    },
    tools: [...views, ...Object.values(actions)],
    get groups() {
      const isBusy = rescan.picked.value || rescan.matching.value;
      return {
        Rescan: [...views, ...Object.values(actions), ...(isBusy ? [cancel] : [])],
        Proposals: reviewing,
      };
    },
    gestures: [{ name: "Match an identity by hand", keys: ["Click there, then here"] }],
    hint: () => hint(rescan),
    Options: () => (
      <div class="options" role="toolbar" aria-label="Rescan">
        <strong>{rescan.source ? "Compare with" : "Rescan"}</strong>
        {rescan.source && (
          <Select
            name="The other scan"
            value={rescan.source.id}
            options={(rescan.siblings.value ?? []).map((each) => [
              each.id,
              `${each.name} (${percent(each.progress)} labelled)`,
            ])}
            onChange={(id) => rescan.choose(id)}
          />
        )}
        <span class="push" />
        <CommandButton command={actions.pairs} text="Pick pairs" />
        <CommandButton command={actions.joint} text="Fit joint" />
      </div>
    ),
    Overlay: () => <Views rescan={rescan} workspace={workspace} />,
    Sidebar: () => <Sidebar rescan={rescan} workspace={workspace} />,
  };
}

function commandsFor(rescan: Rescan) {
  const isEnabled = () => rescan.source !== undefined;
  const showing = (how: Showing) => ({
    run() {
      [rescan.showing.value, rescan.picked.value] = [how, null];
    },
    isOn: () => rescan.showing.value === how,
    isEnabled,
  });
  const views: Command[] = [
    { name: "Both scans side by side", keys: ["1"], icon: Columns2, ...showing("beside") },
    { name: "The other scan over this one, in orange", keys: ["2"], icon: Blend, ...showing("over") },
    { name: "This scan alone", keys: ["3"], icon: Square, ...showing("alone") },
  ];
  const actions = {
    again: {
      name: "Align and propose again",
      keys: ["R"],
      icon: RefreshCw,
      run: () => rescan.carry(),
      isEnabled,
    },
    pairs: {
      name: "Align by three pairs of points",
      keys: ["T"],
      icon: MapPin,
      run: () => rescan.togglePicking(),
      isOn: () => rescan.picked.value !== null,
      isEnabled,
    },
    joint: {
      name: "Fit the selected part's joint from its two states",
      keys: ["F"],
      icon: DoorOpen,
      run: () => rescan.fitJoint(),
      isEnabled,
    },
  } satisfies Record<string, Command>;
  return { views, actions };
}

function hint({ picked, matching, review, source }: Rescan): string {
  if (picked.value) {
    const [there, here] = picked.value.map(({ length }) => length);
    const what =
      there === here
        ? "a corner that has not moved, in either view"
        : `the same corner in ${there > here ? "this scan" : source?.name}`;
    return `Pair ${Math.min(there, here) + 1} of ${PAIRS}: click ${what}. Keep the pairs far apart.`;
  }
  if (matching.value)
    return `Click the thing in this scan that is ${(matching.value.owner ?? matching.value).name}. Escape cancels.`;
  if (review.focused.value || review.offered.length) return reviewHint(review);
  return source ? "To match by hand, click a thing in the other scan and then in this one. Drag orbits." : "";
}

function Views({ rescan, workspace }: Props) {
  const [other, how, picked] = [rescan.other.value, rescan.showing.value, rescan.picked.value];
  const isAligned = Boolean(other?.alignment.value);
  const selected = () =>
    rescan.matching.value ??
    workspace.scan.labels.value.get(rescan.review.focused.value?.label) ??
    workspace.scan.active;
  useLayoutEffect(
    () => (how === "beside" || (how === "over" && isAligned) ? other?.show(how, selected) : undefined),
    [other, how, how === "over" && isAligned],
  );
  const numbered = (side: number) => (picked?.[side] ?? []).map((at, i) => ({ at, text: `${i + 1}` }));
  return (
    <>
      <ReviewMarks review={rescan.review} workspace={workspace} />
      <Pins viewport={workspace.display.viewport} pins={numbered(1)} />
      {how === "beside" && rescan.source && (
        <>
          <span class="view-name clip">{context.scan.name}</span>
          <div class="other-view">
            {other && <OtherCanvas key={other.about.id} other={other} />}
            {other && <Pins viewport={other.viewport} pins={numbered(0)} />}
            <span class="view-name clip">{rescan.source.name}</span>
          </div>
        </>
      )}
    </>
  );
}

function OtherCanvas({ other }: { other: OtherScan }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.append(other.viewport.canvas), []);
  return <div class="canvas-holder" ref={holder} />;
}

function Sidebar({ rescan, workspace }: Props) {
  const { review } = rescan;
  const [overlay, { active }] = [review.proposal.value?.overlay, workspace.scan];
  if (rescan.siblings.value?.length === 0) {
    return (
      <aside class="sidebar review">
        <Empty icon={ScanLine} title="This is the scene's only scan">
          <p>
            Add another scan of the room to its scene, on the project's page. Labels can then be carried from
            one to the other.
          </p>
        </Empty>
      </aside>
    );
  }
  return (
    <aside class="sidebar review" aria-label="Proposal">
      <header>
        <h2 class="clip">{review.title.value}</h2>
        {review === rescan.fitting && (
          <IconButton icon={X} name="Close the proposal" keys="Escape" onClick={() => review.close()} />
        )}
      </header>
      <ReviewList review={review}>{overlay && <Fit overlay={overlay} />}</ReviewList>
      {active && <p class="properties clip">Selected: {active.fullName}</p>}
    </aside>
  );
}

function Fit({ overlay }: { overlay: Overlay }) {
  const figures = [
    ["Overlap", percent(overlay.overlap), "The share of this scan that the other has too"],
    [
      "Agreement",
      percent(overlay.agreement),
      "The share of the furnishings that coincide, where both scans looked",
    ],
    [
      "Gap",
      `${(overlay.residual * 1000).toFixed(1)} mm`,
      "The RMS distance between the surfaces that coincide",
    ],
  ];
  return (
    <dl class={`fit ${overlay.same_room ? "" : "poor"}`}>
      {figures.map(([name, value, tip]) => (
        <div key={name} data-tip={tip}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
