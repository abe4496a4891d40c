import type { Fit } from "../../api-types";
import { context } from "../../context";
import { CommandButton, keepFocus } from "../../ui/controls";
import { PATH } from "../manual";
import { Section } from "../panels/pieces";
import type { Box } from "../records";
import type { Workspace } from "../workspace";
import { isCloseCall } from "./finder";
import type { PoseProposals } from "./proposals";

const THUMBNAIL_PIXELS = 260;

/** All of a piece's thumbnails show the same part of the page. */
function Thumbnail({ page, fit, around }: { page: number; fit: Fit; around: Box }) {
  const [left, top] = [around[0], around[1]].map((each) => Math.max(each - 6, 0));
  const [width, height] = [around[2] + 6 - left, around[3] + 6 - top];
  const scale = Number((THUMBNAIL_PIXELS / Math.max(width, height)).toFixed(2));
  const size = `width=${Math.ceil(width * scale)}&height=${Math.ceil(height * scale)}`;
  const query = `v=${context.manual.document}&scale=${scale}&left=${left}&top=${top}&${size}`;
  const [x, y, right, bottom] = fit.box;
  return (
    <svg viewBox={`${left} ${top} ${width} ${height}`} aria-hidden="true">
      <image
        href={`/api/${PATH}pages/${page}/picture/?${query}`}
        x={left}
        y={top}
        width={width}
        height={height}
        opacity={0.6}
      />
      <image href={fit.overlay} x={x} y={y} width={right - x} height={bottom - y} />
    </svg>
  );
}

export function ProposedPoses({
  workspace: { manual, finder },
  commands,
}: {
  workspace: Workspace;
  commands: PoseProposals["commands"];
}) {
  const [{ offer }, fits, { step }] = [finder, finder.fits.value, manual];
  const boxes = fits.flatMap((fit) => (fit ? [fit.box] : []));
  const around = [0, 1, 2, 3].map((i) => (i < 2 ? Math.min : Math.max)(...boxes.map((box) => box[i]))) as Box;
  return (
    <Section title="Find poses from masks">
      <div class="chips">
        <CommandButton command={commands.piece} text="Piece" />
        <CommandButton command={commands.step} text="Step" />
        <CommandButton command={commands.manual} text="All steps" />
      </div>
      {offer && step && (
        <div class="proposed-poses" aria-busy={!fits.length}>
          {offer.poses.map((_, i) => (
            <button
              key={i}
              type="button"
              aria-label={`Proposed pose ${i + 1}`}
              aria-pressed={i === offer.chosen}
              data-tip="Show this pose"
              data-keys="J"
              onMouseDown={keepFocus}
              onClick={() => finder.choose(i)}
            >
              {fits[i] ? (
                <Thumbnail page={step.page} fit={fits[i]} around={around} />
              ) : (
                <svg aria-hidden="true" />
              )}
              <small>{fits[i]?.iou == null ? `Pose ${i + 1}` : `IoU ${fits[i].iou.toFixed(2)}`}</small>
            </button>
          ))}
        </div>
      )}
      {isCloseCall(offer?.poses[0]) && (
        <p class="notice">Another pose fits about as well. Compare their inner lines with the drawing's.</p>
      )}
    </Section>
  );
}
