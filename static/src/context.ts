/** What the server put into the page. */

export type Role = "annotator" | "verifier" | "admin";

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
    /** The kinds of record that have a label's id, and go where its faces go. */
    kindsFollowingLabels: string[];
  };
}

export const context: Context = JSON.parse(document.getElementById("context")?.textContent ?? "{}");
