import { useSignal } from "@preact/signals";
import { Check, MapPin, Pencil, RotateCcw, Trash2 } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { Comment } from "../api-types";
import { context } from "../context";
import { Confirm, type Question } from "../ui/confirm";
import { CommandButton, IconButton } from "../ui/controls";
import { when } from "../ui/format";
import { toast, toastError } from "../ui/toasts";
import { ReasonForm } from "./reason-form";
import type { TeamState } from "./team-state";

export function Comments({ team }: { team: TeamState }) {
  const spot = team.newSpot.value;
  const threads = team.threads.toSorted((a, b) => Number(a.resolved) - Number(b.resolved));
  return (
    <>
      <div class="actions">
        <CommandButton
          command={team.commands.comment}
          text={spot === "aiming" ? "Click the spot…" : "Pin a comment"}
        />
      </div>
      {spot !== "aiming" && (
        <ReasonForm
          key={spot ? "pinned" : "plain"}
          name={spot ? "Comment on this spot" : "Comment on the whole"}
          button="Comment"
          takesFocus={spot !== null}
          draft={team.draft("comment")}
          onSubmit={(text) => team.say(text, null, spot)}
          onCancel={spot ? () => (team.newSpot.value = null) : undefined}
        />
      )}
      {threads.map((thread) => (
        <Thread key={thread.id} team={team} thread={thread} />
      ))}
    </>
  );
}

function Thread({ team, thread }: { team: TeamState; thread: Comment }) {
  const isOpen = team.openThread.value === thread.id;
  const replies = team.comments.value.filter(({ parent }) => parent === thread.id);
  return (
    <section class={`review-card thread ${thread.resolved ? "resolved" : ""}`} aria-current={isOpen}>
      <header>
        <button type="button" class="link" onClick={() => team.showThread(thread)}>
          {thread.spot && <MapPin />} Comment {team.threads.indexOf(thread) + 1}
          {thread.resolved && ", resolved"}
        </button>
        <IconButton
          icon={thread.resolved ? RotateCcw : Check}
          name={thread.resolved ? "Reopen" : "Resolve"}
          onClick={() => team.changeComment(thread, { resolved: !thread.resolved }).catch(toastError)}
        />
      </header>
      <Remark team={team} comment={thread} replies={replies} />
      {replies.map((reply) => (
        <Remark key={reply.id} team={team} comment={reply} replies={[]} />
      ))}
      {isOpen && (
        <ReasonForm
          name="Reply"
          button="Reply"
          takesFocus={false}
          draft={team.draft(`reply.${thread.id}`)}
          onSubmit={(text) => team.say(text, thread.id, null)}
        />
      )}
    </section>
  );
}

function Remark({ team, comment, replies }: { team: TeamState; comment: Comment; replies: Comment[] }) {
  const { id, author, text, created_at, parent, spot } = comment;
  const draft = team.draft(`edit.${id}`);
  const [isEditing, question] = [useSignal(draft.peek() !== ""), useSignal<Question | null>(null)];
  const isMine = (each: Comment) => each.author === context.user.username;
  const edit = (words: string | null) => ([isEditing.value, draft.value] = [words !== null, words ?? ""]);
  const remove = async () => {
    if (isMine(comment) && !replies.length) {
      await team.deleteComment(comment);
      const run = () => team.say(text, parent, spot).catch(toastError);
      return toast("Deleted your comment.", { action: { name: "Undo", run } });
    }
    question.value = {
      title: `Delete the comment by ${author}?`,
      consequences: [replies.length ? "Its replies go with it, for good." : "It cannot be brought back."],
      button: "Delete",
      run: () => team.deleteComment(comment),
    };
  };
  if (isEditing.value) {
    const save = (words: string) => team.changeComment(comment, { text: words }).then(() => edit(null));
    return (
      <ReasonForm
        name="Your comment"
        button="Save"
        draft={draft}
        onSubmit={save}
        onCancel={() => edit(null)}
      />
    );
  }
  return (
    <div class="remark">
      <p class="typed">
        <strong data-tip={when(created_at)}>{author}:</strong> {text}
      </p>
      {isMine(comment) && <IconButton icon={Pencil} name="Edit the comment" onClick={() => edit(text)} />}
      {([comment, ...replies].every(isMine) || context.project.role === "admin") && (
        <IconButton icon={Trash2} name="Delete the comment" onClick={() => remove().catch(toastError)} />
      )}
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </div>
  );
}

/** The unresolved comments on the canvas, and the click that places a new one. */
export function Pins({ team }: { team: TeamState }) {
  const spot = team.newSpot.value;
  const isAiming = spot === "aiming";
  useEffect(() => {
    const cancel = (event: KeyboardEvent) =>
      event.key === "Escape" && isAiming && (team.newSpot.value = null);
    addEventListener("keydown", cancel);
    return () => removeEventListener("keydown", cancel);
  }, [isAiming]);
  const place = (event: MouseEvent) => {
    const found = team.workspace.spotAt({ x: event.clientX, y: event.clientY });
    team.newSpot.value = found ?? null;
    if (!found) toast("There is nothing there to pin a comment to.");
  };
  const pin = (at: typeof spot, text: string, onClick?: () => void) => {
    const point = at && at !== "aiming" && team.workspace.locate(at);
    return (
      point && (
        <button
          type="button"
          key={text}
          class="pin"
          aria-label={`Comment ${text}`}
          style={{ left: `${point.x}px`, top: `${point.y}px` }}
          onClick={onClick}
        >
          {text}
        </button>
      )
    );
  };
  return (
    <>
      {team.threads.map(
        (thread, i) => !thread.resolved && pin(thread.spot, String(i + 1), () => team.showThread(thread)),
      )}
      {pin(spot, "+")}
      {isAiming && (
        <button type="button" class="aiming" aria-label="Place the comment here" onClick={place} />
      )}
    </>
  );
}
