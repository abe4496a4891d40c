/** Work that the server does in the background. */

import { type ApiError, api } from "./api";

export interface Job {
  id: string;
  kind: string;
  title: string;
  author?: string | null;
  is_cancelled?: boolean;
  /** What an export or a release has built. */
  archive?: {
    status: "available" | "withheld" | "deleted";
    reason: string;
    expires_at: string | null;
  } | null;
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
  const latest = await api<Job>("GET", `jobs/${job.id}/`).catch((error: ApiError) => {
    if (error.status >= 400 && error.status < 500) throw error;
    return { ...job, message: error.message }; // it goes on while the server is out of reach
  });
  return finished(latest, onProgress);
}
