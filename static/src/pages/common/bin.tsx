import { toastError } from "../../ui/toasts";

interface Props<T> {
  rows?: T[];
  onRestore(row: T): Promise<unknown>;
  /** Asks before it erases. */
  onErase(row: T): unknown;
}

export function BinList<T extends { id: number | string; name: string; export_id?: string }>({
  rows,
  onRestore,
  onErase,
}: Props<T>) {
  return (
    <ul class="lines">
      {rows?.map((row) => (
        <li key={row.id}>
          <span class="clip">
            {row.name} <code class="muted">{row.export_id}</code>
          </span>
          <button type="button" class="button" onClick={() => onRestore(row).catch(toastError)}>
            Restore
          </button>
          <button
            type="button"
            class="button plain"
            aria-label={`Erase ${row.name}`}
            onClick={() => onErase(row)}
          >
            Erase
          </button>
        </li>
      ))}
    </ul>
  );
}
