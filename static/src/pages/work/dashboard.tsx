import { Download } from "lucide-preact";
import { Fragment } from "preact";
import type { Tally } from "../../api-types";
import { context } from "../../context";
import { type PhaseStatus, statusName } from "../../team/phases";
import { counted, percent } from "../../ui/format";
import { useLoaded } from "../../ui/loading";

interface Bar {
  name: string;
  parts: [kind: string, value: number][];
  shown: string;
}

const ORDER: PhaseStatus[] = ["approved", "skipped", "submitted", "returned", "open"];

function progress(tally: Tally): Bar {
  const total = ORDER.reduce((sum, status) => sum + tally[status], 0);
  return {
    name: tally.title,
    parts: ORDER.map((status) => [status, tally[status]]),
    shown: `${tally.approved + tally.skipped} of ${total}`,
  };
}

function minutes({ title, minutes, documents }: Tally): Bar[] {
  return documents
    ? [{ name: title, parts: [["", minutes / documents]], shown: `${(minutes / documents).toFixed(1)} min` }]
    : [];
}

function rejections({ title, passed, sent_back }: Tally): Bar[] {
  const all = passed + sent_back;
  return all
    ? [
        {
          name: title,
          parts: [["returned", sent_back / all]],
          shown: `${percent(sent_back / all)} of ${all}`,
        },
      ]
    : [];
}

export function DashboardPage() {
  const { id } = context.project;
  const [summary] = useLoaded(`projects/${id}/dashboard/`);
  if (!summary) return null;
  const { phases, people, categories } = summary;
  const counts = (kind: string) =>
    categories
      .filter((each) => each.kind === kind)
      .map(({ name, count }): Bar => ({ name, parts: [["", count]], shown: String(count) }));
  return (
    <div class="stack">
      <div class="actions">
        <h2>
          {summary.approved} of {counted(summary.documents, "document")} approved
        </h2>
        <a class="button push" href={`/api/projects/${id}/progress-csv/`}>
          <Download /> Download CSV
        </a>
      </div>
      <div class="halves">
        <Plot title="Progress by phase" bars={phases.map(progress)} hasLegend />
        <Plot title="Progress by person, in phases" bars={people.map(progress)} hasLegend />
        <Plot title="Active minutes per document, by phase" bars={phases.flatMap(minutes)} />
        <Plot title="Active minutes per document, by person" bars={people.flatMap(minutes)} />
        <Plot title="Submissions sent back, by phase" bars={phases.flatMap(rejections)} full={1} />
        <Plot title="Submissions sent back, by person" bars={people.flatMap(rejections)} full={1} />
        <Plot title="Objects by category" bars={counts("scan")} />
        <Plot title="Manuals by category" bars={counts("manual")} />
      </div>
    </div>
  );
}

function Plot({
  title,
  bars,
  full,
  hasLegend,
}: {
  title: string;
  bars: Bar[];
  full?: number;
  hasLegend?: boolean;
}) {
  const longest =
    full ?? Math.max(...bars.map(({ parts }) => parts.reduce((sum, [, value]) => sum + value, 0)), 1e-9);
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {!bars.length && <p class="muted">Nothing yet.</p>}
      <div class="plot">
        {bars.map(({ name, parts, shown }) => (
          <Fragment key={name}>
            <span class="clip">{name}</span>
            <span class="bar">
              {parts.map(
                ([kind, value]) =>
                  value > 0 && (
                    <i
                      key={kind}
                      class={kind}
                      data-tip={hasLegend && `${statusName(kind as PhaseStatus)}: ${value}`}
                      style={{ width: `${(100 * value) / longest}%` }}
                    />
                  ),
              )}
            </span>
            <span class="muted">{shown}</span>
          </Fragment>
        ))}
      </div>
      {hasLegend && bars.length > 0 && (
        <p class="legend">
          {ORDER.map((status) => (
            <span key={status}>
              <i class={status} />
              {statusName(status)}
            </span>
          ))}
        </p>
      )}
    </section>
  );
}
