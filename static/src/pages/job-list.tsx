import { CircleAlert, CircleCheck, LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Page } from "../api";
import { context } from "../context";
import { Meter } from "../ui/controls";
import { useLoaded } from "./loading";

export interface Job {
  id: string;
  kind: string;
  title: string;
  status: "queued" | "running" | "done" | "failed";
  progress: number;
  message: string;
  result: { errors?: string[]; notices?: string[]; left_out?: string[]; manuals?: number[] };
  created_at: string;
}

const POLL_MS = 400;

export function isActive(job: Job): boolean {
  return job.status === "queued" || job.status === "running";
}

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

export function JobRow({ job, children }: { job: Job; children?: ComponentChildren }) {
  const { errors = [], notices = [] } = job.result;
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
        {notices.map((text) => (
          <p class="notice" key={text}>
            {text}
          </p>
        ))}
      </div>
      {children}
    </li>
  );
}
