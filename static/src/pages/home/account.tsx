import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { api } from "../../api";
import { context } from "../../context";
import { IconButton, withFields } from "../../ui/controls";
import { when } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";
import { Secret } from "../common/secret";

export function AccountPage() {
  const [tokens, reload] = useLoaded("tokens/?page_size=1000");
  const secret = useSignal("");
  const create = async ({ name }: Record<string, string>) => {
    secret.value = (await api("POST", "tokens/", { name })).token;
    reload();
  };
  return (
    <div class="narrow">
      <div class="page-title">
        <h1>{context.user.username}</h1>
        <a class="button" href="/account/password/">
          Change password
        </a>
      </div>
      <form class="card form" onSubmit={withFields((fields) => create(fields).catch(toastError))}>
        <h2>API tokens</h2>
        <p class="muted">
          A token lets a script do all that you can. See the <a href="/api/docs/">API's documentation</a>.
        </p>
        <div class="actions">
          <input
            name="name"
            aria-label="What the token is for"
            placeholder="What it is for"
            required
            maxLength={80}
          />
          <button type="submit" class="button primary">
            Make a token
          </button>
        </div>
        {secret.value && (
          <Secret name="New token" text={secret.value} note="Copy it now: it is not shown again." />
        )}
        <ul class="lines">
          {tokens?.results.map(({ id, name, created_at }) => (
            <li key={id}>
              <span class="clip">{name}</span>
              <span class="muted">{when(created_at)}</span>
              <IconButton
                icon={Trash2}
                name={`Revoke ${name}`}
                onClick={() => api("DELETE", `tokens/${id}/`).then(reload, toastError)}
              />
            </li>
          ))}
        </ul>
      </form>
    </div>
  );
}
