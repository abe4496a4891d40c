import { useSignal } from "@preact/signals";
import { CheckCheck, Hand, ListChecks } from "lucide-preact";
import { api } from "../../api";
import type { Work } from "../../api-types";
import { context } from "../../context";
import { finished } from "../../jobs";
import { STATUS_NAMES, StatusBadge } from "../../team/phases";
import { Empty } from "../../ui/controls";
import { percent } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toast, toastError } from "../../ui/toasts";
import { useFilters } from "../common/filters";
import { Agreement } from "./agreement";
import { BulkBar } from "./bulk-bar";
import { useWork } from "./work-rows";

export function WorkPage() {
  const { id, role } = context.project;
  const { query, values, search, choice, pager } = useFilters();
  const [work, reload] = useWork(`project=${id}&${query}`);
  const [members] = useLoaded(`projects/${id}/members/?page_size=1000`);
  const [chosen, comparing] = [useSignal<string[]>([]), useSignal<Work | null>(null)];
  const names = [
    ...new Set([...(members?.results.map((each) => each.username) ?? []), context.user.username]),
  ];
  const rows = work?.results ?? [];
  const selected = rows.filter((row) => chosen.value.includes(row.id));
  const take = () =>
    api("POST", `projects/${id}/next/`).then(({ path }) => location.assign(`/${path}`), toastError);
  const approveImported = async () => {
    toast((await finished(await api("POST", `projects/${id}/approve-imported/`))).message);
    reload();
  };
  const [isAdmin, { view }] = [role === "admin", values];
  const verifierViews: [string, string][] = [
    ["queue", "To review"],
    ["copies", "Second opinions"],
  ];
  return (
    <div class="stack">
      <div class="filters">
        {search}
        {choice(
          "view",
          "View",
          [["assigned", "Mine"], ...(role === "annotator" ? [] : verifierViews)],
          "All work",
        )}
        {choice("status", "Status", Object.entries(STATUS_NAMES))}
        {choice("assignee", "Assignee", [
          ["-", "Unassigned"],
          ...names.map((name): [string, string] => [name, name]),
        ])}
        <span class="push" />
        {isAdmin && (
          <button
            type="button"
            class="button"
            data-tip="All that came with labels and has not been edited"
            onClick={() => approveImported().catch(toastError)}
          >
            <CheckCheck /> Approve imported work
          </button>
        )}
        <button type="button" class="button primary" onClick={take}>
          <Hand /> Take the next free one
        </button>
      </div>
      {isAdmin && rows.length > 0 && (
        <BulkBar selected={selected} names={names} areCopies={view === "copies"} onDone={reload} />
      )}
      {work?.count === 0 && (
        <Empty icon={ListChecks} title="Nothing here">
          <p>
            {view === "copies"
              ? "Select documents under “All work”, and give them to a second annotator."
              : "Import some work, or change the filters."}
          </p>
        </Empty>
      )}
      {rows.length > 0 && (
        <table class="table">
          <thead>
            <tr>
              {isAdmin && (
                <th class="tight">
                  <input
                    type="checkbox"
                    aria-label="Select all"
                    checked={selected.length === rows.length}
                    onChange={(event) =>
                      (chosen.value = event.currentTarget.checked ? rows.map((row) => row.id) : [])
                    }
                  />
                </th>
              )}
              <th style="width: 28%">Name</th>
              <th>Phases</th>
              <th class="tight">{view === "copies" ? "Agreement" : "Labelled"}</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.id}>
                {isAdmin && (
                  <td>
                    <input
                      type="checkbox"
                      aria-label={`Select ${row.name}`}
                      checked={chosen.value.includes(row.id)}
                      onChange={(event) =>
                        (chosen.value = [
                          ...chosen.value.filter((id) => id !== row.id),
                          ...(event.currentTarget.checked ? [row.id] : []),
                        ])
                      }
                    />
                  </td>
                )}
                <td>
                  <a href={`/${row.path}${view === "queue" ? "?review" : ""}`}>{row.name}</a>
                  <div class="muted">{row.export_id !== row.name && <code>{row.export_id}</code>}</div>
                </td>
                <td>
                  <div class="phase-cells">
                    {row.phases.map(({ name, title, status, assignee, is_gate }) => (
                      <div key={name}>
                        <StatusBadge
                          status={is_gate && status === "returned" ? "rejected" : status}
                          text={title.split(" ")[0]}
                        />
                        <small class="muted clip">{assignee}</small>
                      </div>
                    ))}
                  </div>
                </td>
                <td class="tight">
                  {view === "copies" ? (
                    <button type="button" class="button" onClick={() => (comparing.value = row)}>
                      Compare
                    </button>
                  ) : (
                    percent(row.progress)
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {pager(work?.count)}
      {comparing.value && <Agreement row={comparing.value} onClose={() => (comparing.value = null)} />}
    </div>
  );
}
