import type { Work } from "../../api-types";
import { Dialog } from "../../ui/controls";
import { percent } from "../../ui/format";
import { useLoaded } from "../../ui/loading";

export function Agreement({ row, onClose }: { row: Work; onClose(): void }) {
  const [found] = useLoaded(`documents/${row.id}/agreement/`);
  return (
    <Dialog title={`${row.name}: the original and the second opinion`} wide onClose={onClose}>
      <div class="legend">
        {Object.entries(found?.scores ?? {}).map(([name, score]) => (
          <p key={name}>
            {name} <strong class="score">{percent(score)}</strong>
          </p>
        ))}
      </div>
      {found ? (
        <img class="differences" src={`/api/documents/${row.id}/differences/`} alt="Where the two differ" />
      ) : (
        <p>Comparing…</p>
      )}
      <p class="muted">{found?.legend}</p>
    </Dialog>
  );
}
