/** The top of the home page: what this person could do next. */

import { ArrowRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Phase, Work } from "../../api-types";
import { context } from "../../context";
import { isToDo } from "../../team/phases";
import { percent } from "../../ui/format";
import { useWork } from "../work/work-rows";

export function ToDo() {
  const [recent] = useWork("view=recent&page_size=5");
  const [assigned] = useWork("view=assigned&page_size=50");
  const [queue] = useWork("view=queue&page_size=20");
  const unfinished = recent?.results.filter(({ phases }) =>
    phases.some((each) => !each.is_gate && isToDo(each)),
  );
  const mine = (row: Work) =>
    row.phases.filter((each) => each.assignee === context.user.username && isToDo(each));
  const sentBack = (row: Work) => mine(row).filter(({ status }) => status === "returned");
  const titles = (phases: Phase[]) => phases.map(({ title }) => title).join(", ");
  return (
    <div class="to-do halves">
      <Group
        title="Continue"
        rows={unfinished?.slice(0, 1)}
        detail={(row) => `${percent(row.progress)} labelled`}
      />
      <Group
        title="Came back"
        search="?review=phases"
        rows={assigned?.results.filter((row) => sentBack(row).length)}
        detail={(row) =>
          sentBack(row).map(({ name, title, reviewer, reason }) => (
            <blockquote key={name}>
              <strong>
                {title}, from {reviewer}:
              </strong>{" "}
              {reason}
            </blockquote>
          ))
        }
      />
      <Group
        title="Assigned to you"
        rows={assigned?.results.filter((row) => !sentBack(row).length)}
        detail={(row) => titles(mine(row))}
      />
      <Group
        title="To review"
        rows={queue?.results}
        count={queue?.count}
        search="?review"
        detail={(row) => titles(row.phases.filter(({ status }) => status === "submitted"))}
      />
    </div>
  );
}

function Group(props: {
  title: string;
  rows?: Work[];
  count?: number;
  search?: string;
  detail(row: Work): ComponentChildren;
}) {
  const { title, rows = [], count = rows.length, search = "", detail } = props;
  if (!rows.length) return null;
  return (
    <section class="card" aria-label={title}>
      <h2>
        {title} {count > 1 && <span class="muted">{count}</span>}
      </h2>
      <ul class="lines">
        {rows.map((row) => (
          <li key={row.id}>
            <a href={`/${row.path}${search}`}>
              <strong>{row.name}</strong> <span class="muted">· {row.project_name}</span>
              <div class="muted">{detail(row)}</div>
            </a>
            <ArrowRight />
          </li>
        ))}
      </ul>
    </section>
  );
}
