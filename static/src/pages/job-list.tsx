import { CircleAlert, CircleCheck, LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Page } from "../api";
import { context } from "../context";
import { isActive, type Job, POLL_MS } from "../jobs";
import { Meter } from "../ui/controls";
import { useLoaded } from "../ui/loading";

/** The project's latest jobs, followed while any is at work. */
export function useJobs(filter = ""): [Job[] | undefined, () => void] {
  const [page, reload] = useLoaded<Page<Job>>(`jobs/?project=${context.project.id}&page_size=20${filter}`);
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
  job: Job;
  details?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { errors = [], notices = [], left_out = [] } = job.result;
  const hasFailed = job.status === "failed" || errors.length > 0;
  return (
    <li class={`job ${hasFailed ? "failed" : job.status}`} data-status={job.status}>
      {isActive(job) ? <LoaderCircle class="spin" /> : hasFailed ? <CircleAlert /> : <CircleCheck />}
      <div>
        <strong>{job.title}</strong>
        {!errors.includes(job.message) && <p class="muted">{job.message || "Waiting to start"}</p>}
        {isActive(job) && <Meter share={job.progress} name={job.title} />}
        {errors.map((text) => (
          <p class="problem" key={text}>
            {text}
          </p>
        ))}
        {left_out.length > 0 && (
          <p class="muted">
            Left out: {left_out.slice(0, 12).join(", ")}
            {left_out.length > 12 && ", …"}
          </p>
        )}
        {notices.slice(0, 30).map((text) => (
          <p class="notice" key={text}>
            {text}
          </p>
        ))}
        {details}
      </div>
      {children}
    </li>
  );
}
