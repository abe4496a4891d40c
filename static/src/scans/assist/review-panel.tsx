/** A proposal's list, its keys, and its marks over the canvas. */

import { Check, CircleAlert, LoaderCircle, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Box3, Matrix4, Vector3 } from "three";
import { IconButton, keepFocus, Meter } from "../../ui/controls";
import { useInView } from "../../ui/scrolling";
import type { Command } from "../../ui/shortcuts";
import { frameMatrix } from "../frame";
import type { Workspace } from "../workspace";
import { Pins } from "./pins";
import type { Standing } from "./proposal";
import { type Review, type Row, STANDINGS } from "./review";

const WATCH_MS = 2000;
/** Metres. */
const SLIDE_MARK = 0.25;
const HEADINGS: Record<Standing, string> = {
  unsure: "To check, one by one",
  changed: "Moved or opened",
  missing: "Missing from this scan",
  unseen: "Outside this scan",
  sure: "Proposed",
};

/** `leave` is what Escape does when no row is in focus. */
export function reviewCommands(current: () => Review, leave: () => void): Command[] {
  const back = () => {
    current().cancel();
    if (current().focused.value) current().focus(null);
    else leave();
  };
  return [
    { name: "Accept", keys: ["Enter"], run: () => current().proceed() },
    {
      name: "Accept the whole object, or the whole list",
      keys: ["Shift+Enter"],
      run: () => current().acceptWhole(),
    },
    { name: "Drop the one in focus", keys: ["Delete", "Backspace"], run: () => current().drop() },
    { name: "Look at the previous one", keys: ["ArrowUp"], repeats: true, run: () => current().step(-1) },
    { name: "Look at the next one", keys: ["ArrowDown"], repeats: true, run: () => current().step(1) },
    { name: "Back to the whole list, or close it", keys: ["Escape"], run: back },
  ];
}

export function reviewHint(review: Review): string {
  const [focused, { length }] = [review.focused.value, review.offered];
  if (review.outdated) return "This proposal is out of date. Enter proposes again.";
  if (focused && length) return `Enter accepts ${focused.title}, Delete drops it, Escape goes back to all.`;
  if (focused) return `${focused.title} was here. ↑ and ↓ step through the list.`;
  return `${length ? "Enter accepts what is dotted. " : ""}Click something, or press ↓, to look at it. Drag orbits.`;
}

export function ReviewList({ review, children }: { review: Review; children?: ComponentChildren }) {
  const [proposal, job, rows] = [review.proposal.value, review.job.value, review.rows.value];
  useEffect(() => {
    void review.check();
    const timer = setInterval(() => document.hidden || review.check(), WATCH_MS);
    return () => clearInterval(timer);
  }, [review]);
  if (review.problem.value) {
    return (
      <div class="review-state">
        <p class="problem" role="alert">
          <CircleAlert /> {review.problem.value}
        </p>
        <button type="button" class="button" onMouseDown={keepFocus} onClick={() => review.askAgain()}>
          Propose again
        </button>
      </div>
    );
  }
  if (!proposal) {
    return (
      <div class="review-state muted" role="status">
        <p>
          <LoaderCircle class="spin" /> {job?.message || "Waiting to start"}
        </p>
        <Meter share={job?.progress ?? 0} name={review.title.value} />
        <button
          type="button"
          class="button"
          disabled={!job}
          onMouseDown={keepFocus}
          onClick={() => review.cancel()}
        >
          Cancel
        </button>
      </div>
    );
  }
  const { outdated } = review;
  const isDone = proposal.items.length > 0 && !rows.some(({ ops }) => ops.length);
  return (
    <>
      <div class="review-state" role="status">
        {outdated ? (
          <p class="notice">{outdated}</p>
        ) : (
          <p>{isDone ? "Nothing is left to accept." : proposal.summary}</p>
        )}
        {!outdated && review.isBehind && (
          <p class="muted">
            This scan has been edited since. Those edits stay as they are.{" "}
            <button type="button" class="link" onMouseDown={keepFocus} onClick={() => review.askAgain()}>
              Propose again
            </button>
          </p>
        )}
        {children}
      </div>
      <div class="rows">
        {STANDINGS.map((standing) => {
          const some = rows.filter(({ item }) => item.standing === standing);
          return [
            some.length > 0 && (
              <h3 key={standing}>
                {HEADINGS[standing]} · {some.length}
              </h3>
            ),
            some.map((row) => <ReviewRow key={row.item.title} review={review} row={row} />),
          ];
        })}
      </div>
      {(outdated || (!isDone && rows.length > 0)) && <AcceptButton review={review} />}
    </>
  );
}

function ReviewRow({ review, row }: { review: Review; row: Row }) {
  const { item, ops } = row;
  const isFocused = review.focused.value === item;
  const element = useInView<HTMLDivElement>(isFocused);
  return (
    <div class="row proposed" ref={element} data-proposed={item.title} data-standing={item.standing}>
      <button
        type="button"
        aria-current={isFocused}
        onMouseDown={keepFocus}
        onClick={() => review.focus(isFocused ? null : item)}
      >
        <span class="clip">{item.title}</span>
        {item.notes.map((note) => (
          <small key={note}>{note}</small>
        ))}
      </button>
      {ops.length > 0 && (
        <IconButton icon={Check} name="Accept this one" onClick={() => review.accept([row])} />
      )}
      <IconButton icon={X} name="Drop this one" keys="Delete" onClick={() => review.drop(item)} />
    </div>
  );
}

function AcceptButton({ review }: { review: Review }) {
  return (
    <div class="review-actions">
      <button type="button" class="button primary" onMouseDown={keepFocus} onClick={() => review.proceed()}>
        <span class="clip">{nextStep(review)}</span>
        <kbd>Enter</kbd>
      </button>
    </div>
  );
}

function nextStep(review: Review): string {
  const [{ length }, focused] = [review.offered, review.focused.value];
  const hasUnsure = review.rows.value.some(({ item }) => item.standing === "unsure");
  if (review.outdated) return "Propose again";
  if (!length) return hasUnsure ? "Check the next" : "Back to the list";
  if (focused) return `Accept ${focused.title}`;
  if (hasUnsure) return `Accept ${length}, then check the rest`;
  return length > 1 ? `Accept all ${length}` : "Accept";
}

/** Where a missing thing was, and the axes of the joints: of what is in focus, or else of all new parts. */
export function ReviewMarks({ review, workspace }: { review: Review; workspace: Workspace }) {
  const rows = review.rows.value;
  const focused = rows.length === 1 ? rows[0] : rows.find(({ item }) => item === review.focused.value);
  const frame = new Matrix4().fromArray(frameMatrix(workspace.scan.frame.value));
  const lines = (focused ? [focused] : review.isOfParts ? rows : []).flatMap((row) => jointLines(row, frame));
  const place = focused && !focused.ops.length && focused.item.place;
  const pins = place ? [{ at: new Box3().setFromArray(place).getCenter(new Vector3()), text: "?" }] : [];
  return <Pins viewport={workspace.display.viewport} pins={pins} lines={lines} />;
}

function jointLines({ item, ops }: Row, frame: Matrix4): Vector3[][] {
  if (!item.place) return [];
  const box = new Box3().setFromArray(item.place);
  return ops.flatMap((op) => {
    if (op.op !== "set" || op.kind !== "joint") return [];
    const [origin, axis] = [op.fields.origin, op.fields.axis].map((each) =>
      new Vector3().fromArray(each as number[]),
    );
    origin.applyMatrix4(frame);
    axis.transformDirection(frame);
    if (op.fields.kind !== "rotation") return [[origin, origin.clone().addScaledVector(axis, SLIDE_MARK)]];
    const half = Math.min(0.4 * box.getSize(new Vector3()).multiply(axis).length(), 0.4);
    origin.addScaledVector(axis, box.getCenter(new Vector3()).sub(origin).dot(axis));
    return [[-half, half].map((along) => origin.clone().addScaledVector(axis, along))];
  });
}
