/** Work that the server does in the background. */

import { type ApiError, api } from "./api";
import type { Job } from "./api-types";

/** A job, or something that the page shows like one, such as an upload. That has no author. */
export type ShownJob = Omit<Job, "project" | "author" | "is_cancelled" | "archive"> & Partial<Job>;

export const POLL_MS = 400;

export function isActive(job: ShownJob): boolean {
  return job.status === "queued" || job.status === "running";
}

/** Waits for its end, and throws if it failed. */
export async function finished(job: Job, onProgress?: (job: Job) => void): Promise<Job> {
  if (job.status === "failed") throw new Error(job.message);
  if (job.status === "done") return job;
  onProgress?.(job);
  await new Promise((done) => setTimeout(done, POLL_MS));
  const latest = await api("GET", `jobs/${job.id}/`).catch((error: ApiError) => {
    if (error.status >= 400 && error.status < 500) throw error;
    return { ...job, message: error.message }; // it goes on while the server is out of reach
  });
  return finished(latest, onProgress);
}
