/** A project's deleted scans and manuals. */

import { useSignal } from "@preact/signals";
import { api } from "../../api";
import type { Work } from "../../api-types";
import { context } from "../../context";
import { finished } from "../../jobs";
import { Confirm, type Question } from "../../ui/confirm";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toast, toastError } from "../../ui/toasts";
import { BinList } from "../common/bin";

/** As many as fit in the address that asks what they would touch. */
const MOST_AT_ONCE = 100;

export function ProjectBin() {
  const { id } = context.project;
  const [bin, reload] = useLoaded(`work/?view=bin&project=${id}&page_size=${MOST_AT_ONCE}`);
  const question = useSignal<Question | null>(null);
  const ask = async (rows: Work[]) => {
    const [path, documents] = [`projects/${id}/empty-bin/` as const, rows.map((row) => row.id)];
    const query = new URLSearchParams(documents.map((each) => ["documents", each]));
    const { exports, releases } = await api("GET", `${path}?${query}`);
    question.value = {
      title: `Erase ${rows.length > 1 ? counted(rows.length, "document") : rows[0].name} for good?`,
      consequences: [
        "The files, raw captures, labels, history, comments and second opinions cannot be brought back.",
        exports && `It also deletes ${counted(exports, "export")}.`,
        releases.length && `These releases are withheld until you decide on them: ${releases.join(", ")}.`,
        "Backups, and copies that have been downloaded, stay as they are.",
      ],
      button: "Erase for good",
      async run() {
        toast((await finished(await api("POST", path, { documents }))).message);
        reload();
      },
    };
  };
  const rows = bin?.results ?? [];
  return (
    <section class="card" aria-label="Bin">
      <div class="actions">
        <h2>Bin</h2>
        {bin && rows.length > 0 && (
          <button type="button" class="button danger push" onClick={() => ask(rows).catch(toastError)}>
            {bin.count > rows.length ? `Erase these ${rows.length} of ${bin.count}` : "Empty the bin"}
          </button>
        )}
      </div>
      {bin?.count === 0 && (
        <p class="muted">Deleted scans and manuals wait here, to be restored or erased.</p>
      )}
      <BinList
        rows={rows}
        onRestore={({ path }) =>
          api("POST", `${path as `${"scans" | "manuals"}/${number}/`}restore/`).then(reload)
        }
        onErase={(row) => ask([row]).catch(toastError)}
      />
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </section>
  );
}
