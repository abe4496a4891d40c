const PAGE_SIZE = 50;

export function Pager({
  page: wanted,
  count,
  onTurn,
}: {
  page: number;
  count: number;
  onTurn(page: number): void;
}) {
  const pages = Math.ceil(count / PAGE_SIZE);
  if (pages < 2) return null;
  const page = Math.min(wanted, pages);
  return (
    <nav class="actions" aria-label="Pages">
      <button type="button" class="button" data-repeats disabled={page <= 1} onClick={() => onTurn(page - 1)}>
        Previous
      </button>
      Page {page} of {pages}
      <button
        type="button"
        class="button"
        data-repeats
        disabled={page >= pages}
        onClick={() => onTurn(page + 1)}
      >
        Next
      </button>
    </nav>
  );
}
