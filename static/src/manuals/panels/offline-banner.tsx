import type { Manual } from "../manual";

/** Says what waits for the server while that cannot be reached. `what` is such as "The pose". */
export function OfflineBanner({ manual, what }: { manual: Manual; what: string | false }) {
  return what && manual.document.sync.trouble.value ? (
    <div class="banner quiet" role="status">
      {what} will follow when the server is back.
    </div>
  ) : null;
}
