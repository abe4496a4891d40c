import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { api } from "../../api";
import type { NewUploadAddress } from "../../api-types";
import { context } from "../../context";
import { IconButton, withFields } from "../../ui/controls";
import { when } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";
import { IS_LOCAL, Secret } from "../common/secret";

export function UploadAddresses() {
  const path = `projects/${context.project.id}/upload-addresses/` as const;
  const [addresses, reload] = useLoaded(`${path}?page_size=1000`);
  const made = useSignal<NewUploadAddress | undefined>(undefined);
  const make = async ({ name }: Record<string, string>) => {
    made.value = await api("POST", path, { name });
    reload();
  };
  const revoke = async (id: number) => {
    await api("DELETE", `upload-addresses/${id}/`);
    if (made.value?.id === id) made.value = undefined;
    reload();
  };
  return (
    <form class="card form" onSubmit={withFields((fields) => make(fields).catch(toastError))}>
      <h2>Addresses for phones</h2>
      <p class="muted">
        Enter one as the server in MultiScan's iOS or Android app. Whoever has it can send captures to this
        project, and see nothing.
      </p>
      <div class="actions">
        <input name="name" aria-label="Whose phone" placeholder="Whose phone" required maxLength={80} />
        <button type="submit" class="button primary">
          Make an address
        </button>
      </div>
      {made.value && (
        <>
          <Secret
            name="New address, for the Android app"
            text={made.value.address}
            note="Copy it now: it is not shown again."
          />
          <Secret
            name="The same, for the iOS app"
            text={made.value.address.replace(/^https?:\/\//, "")}
            note="That app puts http:// before what you type."
          />
        </>
      )}
      {made.value?.address.startsWith("https:") && (
        <p class="notice">
          The iOS app cannot use HTTPS. It can only send captures if this server also answers plain HTTP at
          that address.
        </p>
      )}
      {made.value && IS_LOCAL && (
        <p class="notice">
          A phone cannot reach {location.hostname}. Put this machine's network address in its place, and serve
          with <code style="white-space: nowrap">--host 0.0.0.0</code>.
        </p>
      )}
      <ul class="lines">
        {addresses?.results.map(({ id, name, used_at }) => (
          <li key={id}>
            <span class="clip">{name}</span>
            <span class="muted">{used_at ? `Used ${when(used_at)}` : "Not used yet"}</span>
            <IconButton icon={Trash2} name={`Revoke ${name}`} onClick={() => revoke(id).catch(toastError)} />
          </li>
        ))}
      </ul>
    </form>
  );
}
