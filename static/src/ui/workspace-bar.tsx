import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { api } from "../api";
import { context, type Status } from "../context";
import type { OpenDocument } from "../document/connection";
import { StatusBadge, ThemeButton } from "./app";
import { CommandButton } from "./controls";
import type { Command } from "./shortcuts";
import { TabStrip } from "./tabs";
import { toast, toastError } from "./toasts";

interface TopBarProps {
  about: { name: string; exportId: string; status: Status };
  /** Of the scan or manual in the API. */
  path: string;
  /** The project's page that lists it. */
  list?: string;
  document: OpenDocument;
  tabs: Command[];
  buttons: Command[];
  children?: ComponentChildren;
}

/** The bar above a workspace. */
export function WorkspaceBar({ about, path, list = "", document, tabs, buttons, children }: TopBarProps) {
  const { project } = context;
  return (
    <header class="top-bar">
      <a href="/" class="brand" aria-label="All projects">
        <img src="/static/logo.svg" alt="" />
      </a>
      <nav class="crumbs" aria-label="Where you are">
        <a class="clip" href={`/projects/${project.id}/${list}`}>
          {project.name}
        </a>
        <h1 class="clip">{about.name}</h1>
        {about.name !== about.exportId && <code>{about.exportId}</code>}
      </nav>
      <TabStrip commands={tabs} />
      <span class="push" />
      {children}
      <div class="button-row">
        {buttons.map((command) => (
          <CommandButton key={command.name} command={command} />
        ))}
        <ThemeButton />
      </div>
      <Approval about={about} path={path} document={document} />
    </header>
  );
}

function Approval({ about, path, document }: Pick<TopBarProps, "about" | "path" | "document">) {
  /** The status that the server gave, and the last edit of this tab that it covers. */
  const approval = useSignal<{ status: Status; lastEdit?: string | null }>({ status: about.status });
  const { replica, sync } = document;
  const lastEdit = replica.version.value >= 0 && (replica.history.undoable.at(-1) ?? null);
  approval.value.lastEdit ??= lastEdit || "";
  const isStale = approval.value.status === "approved" && approval.value.lastEdit !== (lastEdit || "");
  const status = isStale ? "changed" : approval.value.status;
  const approve = async () => {
    await sync.flush();
    if (sync.unsaved.value)
      return toast("Some edits are not saved yet, so it cannot be approved.", { isError: true });
    const body = { revision: replica.revision };
    approval.value = {
      status: (await api<{ status: Status }>("POST", `${path}approval/`, body)).status,
    };
  };
  return (
    <>
      {status !== "open" && <StatusBadge status={status} />}
      {status !== "approved" && context.project.role !== "annotator" && (
        <button
          type="button"
          class="button"
          data-tip="Exports hold the approved state"
          onClick={() => approve().catch(toastError)}
        >
          Approve
        </button>
      )}
    </>
  );
}
