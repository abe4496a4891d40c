/** Opens a document against the real server. */

import { v4 as uuid } from "uuid";
import { api } from "../api";
import { context } from "../context";
import { stored } from "../ui/stored";
import { Outbox } from "./outbox";
import type { Snapshot } from "./patch";
import { Replica } from "./replica";
import { deliver, type Server, Sync } from "./sync";

export interface OpenDocument {
  replica: Replica;
  sync: Sync;
  /** The labels that sibling documents use. */
  usedElsewhere: Set<string>;
}

const TIMEOUT_MS = 45_000;
const RECONNECT_MS = 3000;

function serverFor(id: string): Server {
  const timeout = () => AbortSignal.timeout(TIMEOUT_MS);
  return {
    send: (patch, after) =>
      api(
        "POST",
        `documents/${id}/patches/${after === undefined ? "" : `?after=${after}`}`,
        patch,
        timeout(),
      ),
    read: (after) => api("GET", `documents/${id}/log/?after=${after}`, undefined, timeout()),
  };
}

export async function openDocument(id: string): Promise<OpenDocument> {
  const outbox = new Outbox(context.user.id, id);
  // In this order: a patch that another tab delivers in between is then in at least one of the two.
  const unsent = await outbox.unsent().catch(() => []);
  const snapshot = await api<Snapshot>("GET", `documents/${id}/`);
  const replica = new Replica(snapshot, unsent, stored("client", uuid()).value);
  const sync = new Sync(replica, outbox, serverFor(id));
  listen(id, sync);
  addEventListener("online", () => sync.flush());
  addEventListener("beforeunload", (event) => {
    if (sync.unsaved.value && !sync.durable.value) event.preventDefault();
  });
  return { replica, sync, usedElsewhere: new Set(snapshot.used_elsewhere) };
}

function listen(id: string, sync: Sync): void {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/documents/${id}/`);
  socket.onmessage = (event) => sync.heard(JSON.parse(event.data).revision);
  socket.onclose = () => {
    // Reading the log tells why it closed, and keeps the page current behind proxies that drop sockets.
    void sync.poll();
    setTimeout(() => listen(id, sync), RECONNECT_MS);
  };
}

/** Sends what closed tabs left behind in other documents. Returns whether there was any. */
export async function sendAbandoned(except?: string): Promise<boolean> {
  const outboxes = (await Outbox.allOf(context.user.id).catch(() => [])).filter(
    (each) => each.document !== except,
  );
  await Promise.allSettled(
    outboxes.map(async (outbox) => {
      for (const { patch } of await outbox.unsent()) {
        await outbox.settle(patch.id, (await deliver(serverFor(outbox.document), patch)).leftover);
      }
    }),
  );
  return outboxes.length > 0;
}
