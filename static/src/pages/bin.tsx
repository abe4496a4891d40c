import { toastError } from "../ui/toasts";

interface Props<T> {
  rows?: T[];
  onRestore(row: T): Promise<unknown>;
}

export function BinList<T extends { id: number | string; name: string; export_id?: string }>({
  rows,
  onRestore,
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
        </li>
      ))}
    </ul>
  );
}
