/** Work that the server does in the background. */

import { api } from "./api";

export interface Job {
  id: string;
  kind: string;
  title: string;
  status: "queued" | "running" | "done" | "failed";
  progress: number;
  message: string;
  result: {
    errors?: string[];
    notices?: string[];
    left_out?: string[];
    scans?: number[];
    manuals?: number[];
    captures?: number[];
    sha256?: string;
    statistics?: Record<string, number>;
    splits?: Record<string, number>;
    machine_made?: { elements: number };
  };
  created_at: string;
}

export const POLL_MS = 400;

export function isActive(job: Job): boolean {
  return job.status === "queued" || job.status === "running";
}

/** Waits for its end, and throws if it failed. */
export async function finished(job: Job, onProgress?: (job: Job) => void): Promise<Job> {
  if (job.status === "failed") throw new Error(job.message);
  if (job.status === "done") return job;
  onProgress?.(job);
  await new Promise((done) => setTimeout(done, POLL_MS));
  return finished(await api<Job>("GET", `jobs/${job.id}/`), onProgress);
}
