import { CircleAlert, CircleCheck, CircleSlash, LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { api } from "../../api";
import type { Job } from "../../api-types";
import { context } from "../../context";
import type { ShownJob } from "../../jobs";
import { isActive, POLL_MS } from "../../jobs";
import { Meter } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";

const MOST_UNFOLDED = 8;

/** The project's latest jobs, followed while any is at work. */
export function useJobs(filter = ""): [Job[] | undefined, () => void] {
  const [page, reload] = useLoaded(`jobs/?project=${context.project.id}&page_size=20${filter}`);
  const isBusy = page?.results.some(isActive);
  useEffect(() => {
    const timer = isBusy ? setInterval(reload, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isBusy]);
  return [page?.results, reload];
}

/** `details` go under its text, and `children` beside it. */
export function JobRow({
  job,
  details,
  children,
}: {
  job: ShownJob;
  details?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { errors = [], notices = [], left_out = [] } = job.result;
  const hasFailed = job.status === "failed" || errors.length > 0;
  const isGone = (hasFailed && job.is_cancelled) || job.archive?.status === "deleted";
  const needsAttention = hasFailed || job.archive?.status === "withheld";
  const Icon = isActive(job)
    ? LoaderCircle
    : isGone
      ? CircleSlash
      : needsAttention
        ? CircleAlert
        : CircleCheck;
  const mayCancel =
    job.author !== undefined && (job.author === context.user.username || context.project.role === "admin");
  const cancel = () => api("POST", `jobs/${job.id}/cancel/`).catch(toastError);
  return (
    <li class={`job ${isGone ? "gone" : needsAttention ? "failed" : job.status}`} data-status={job.status}>
      <Icon class={isActive(job) ? "spin" : undefined} />
      <div>
        <strong>{job.title}</strong>
        {!errors.includes(job.message) && <p class="muted">{job.message || "Waiting to start"}</p>}
        {isActive(job) && <Meter share={job.progress} name={job.title} />}
        <Lines texts={errors} kind="problem" noun="problem" />
        {left_out.length > MOST_UNFOLDED ? (
          <details class="muted">
            <summary>What was left out</summary>
            {left_out.join(", ")}
          </details>
        ) : (
          left_out.length > 0 && <p class="muted">Left out: {left_out.join(", ")}</p>
        )}
        <Lines texts={notices} kind="notice" noun="notice" />
        {details}
      </div>
      {isActive(job) && mayCancel && (
        <button type="button" class="button" disabled={job.is_cancelled} onClick={cancel}>
          {job.is_cancelled ? "Cancelling…" : "Cancel"}
        </button>
      )}
      {children}
    </li>
  );
}

/** A long list is folded, never cut. */
export function Lines({ texts, kind, noun }: { texts: string[]; kind: string; noun: string }) {
  const lines = [...new Set(texts)].map((text) => (
    <p class={kind} key={text}>
      {text}
    </p>
  ));
  if (lines.length <= MOST_UNFOLDED) return <>{lines}</>;
  return (
    <details>
      <summary class={kind}>{counted(lines.length, noun)}</summary>
      {lines}
    </details>
  );
}
