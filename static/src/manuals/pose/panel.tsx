import * as icons from "lucide-preact";
import type { Fit } from "../../api-types";
import { CommandButton, IconButton } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { ListRow, Section } from "../panels/pieces";
import type { KeypointTools } from "./keypoints";
import type { Keypoint } from "./poser";

function figuresOf({ iou, rms, intrinsic }: Fit): string {
  const figures = [
    iou !== null && `IoU ${iou.toFixed(2)}`,
    rms != null && `error ${rms.toFixed(1)} px`,
    `focal length ${Math.round(intrinsic[0][0])}`,
  ];
  return figures.filter(Boolean).join(" · ");
}

export function KeypointList({ tools, takeOther }: { tools: KeypointTools; takeOther: Command }) {
  const { poser, showsOther, fit, shown, isProposed, positionOf, isSuspect } = tools;
  const [solution, pose, { keypoints }] = [poser.solution.value, fit(), poser];
  const noteOf = (keypoint: Keypoint) =>
    !keypoint.point
      ? "click it on the piece"
      : !keypoint.pixel
        ? "click it on the page"
        : pose?.errors[positionOf(keypoint)]?.toFixed(1).concat(" px");
  const other = solution?.other;
  const scored = isProposed() || !poser.isOutdated.value ? shown() : undefined;
  return (
    <Section title="Keypoints">
      <ul aria-busy={poser.isBusy}>
        {keypoints.map((keypoint, i) => (
          <ListRow
            key={keypoint.id}
            name={`Pair ${i + 1}${isSuspect(keypoint) ? ", likely wrong" : ""}`}
            note={noteOf(keypoint)}
            warning={isSuspect(keypoint) && "The others fit far better without it."}
            isCurrent={keypoint.id === poser.selectedId.value}
            onClick={() => (poser.selectedId.value = keypoint.id)}
          >
            <IconButton icon={icons.X} name={`Delete pair ${i + 1}`} onClick={() => poser.delete(keypoint)} />
          </ListRow>
        ))}
      </ul>
      {solution?.problem && <p class={solution.ids.length < 4 ? "muted" : "notice"}>{solution.problem}</p>}
      {(pose || scored) && (
        <p class="pose-fit" role="status">
          {scored ? `${isProposed() ? "Proposed: " : ""}${figuresOf(scored)}` : "Measuring the fit…"}
        </p>
      )}
      {pose && !keypoints.length && <p class="muted">This pose has no keypoints. Four pairs replace it.</p>}
      {other && (
        <div
          onPointerEnter={() => (showsOther.value = true)}
          onPointerLeave={() => (showsOther.value = false)}
        >
          <CommandButton
            command={takeOther}
            text={`Another pose fits: ${other.iou === null ? "" : `IoU ${other.iou.toFixed(2)}, `}${other.rms?.toFixed(1)} px`}
          />
        </div>
      )}
    </Section>
  );
}
