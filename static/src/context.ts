/** What the server put into the page. */

import type { Member } from "./api-types";

export type Role = Member["role"];

export interface Project {
  id: number;
  name: string;
  description: string;
  role: Role;
}

interface Context {
  page?: string;
  user: { id: number; username: string; siteAdmin: boolean };
  project: Project;
  manual: Context["scan"] & { pages: { width: number; height: number; bits: number }[] };
  scan: {
    id: number;
    name: string;
    exportId: string;
    document: string;
    notices: string[];
    hasPredictions: boolean;
    hasFileLabels: boolean;
    /** It was made from a capture, and this person may see its frames. */
    hasPhotos: boolean;
    face_count: number;
    /** The kinds of record that have a label's id, and go where its faces go. */
    kindsFollowingLabels: string[];
  };
}

export const context: Context = JSON.parse(document.getElementById("context")?.textContent ?? "{}");
