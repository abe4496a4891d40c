/** Opens a document against the real server. */

import { type Signal, signal } from "@preact/signals";
import { v4 as uuid } from "uuid";
import { api } from "../api";
import { context } from "../context";
import { stored } from "../ui/stored";
import { Outbox } from "./outbox";
import { Replica } from "./replica";
import { deliver, type Server, Sync } from "./sync";

export interface OpenDocument {
  id: string;
  /** Set when the address asks for an earlier revision, which cannot be edited. */
  shownRevision?: number;
  /** Rises when its phases or comments change. */
  activity: Signal<number>;
  /** The others who have it open. */
  people: Signal<{ name: string; selection: string }[]>;
  /** Tells them what is selected here. */
  tell(selection: string): void;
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
  const shownRevision = Number(new URLSearchParams(location.search).get("revision")) || undefined;
  // In this order: a patch that another tab delivers in between is then in at least one of the two.
  const unsent = shownRevision ? [] : await outbox.unsent().catch(() => []);
  const snapshot = await api("GET", `documents/${id}/${shownRevision ? `?revision=${shownRevision}` : ""}`);
  const replica = new Replica(snapshot, unsent, stored("client", uuid()).value);
  Object.assign(globalThis, { joineryState: replica.state }); // to inspect from the console, and in tests
  const sync = new Sync(replica, outbox, serverFor(id));
  const open = { id, shownRevision, replica, sync, usedElsewhere: new Set(snapshot.used_elsewhere) };
  const live = { activity: signal(0), people: signal([]), tell() {} };
  replica.isFrozen = shownRevision !== undefined;
  if (shownRevision) return { ...open, ...live };
  addEventListener("online", () => sync.flush());
  addEventListener("beforeunload", (event) => {
    if (sync.unsaved.value && !sync.durable.value) event.preventDefault();
  });
  return { ...open, ...live, tell: listen(id, sync, live) };
}

function listen(
  id: string,
  sync: Sync,
  live: Pick<OpenDocument, "activity" | "people">,
): OpenDocument["tell"] {
  let socket: WebSocket;
  let selection = "";
  const tell = (selected: string) => {
    selection = selected.slice(0, 200);
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ selection }));
  };
  const connect = () => {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/documents/${id}/`);
    socket.onopen = () => tell(selection);
    socket.onmessage = (event) => {
      const { revision, activity, people } = JSON.parse(event.data);
      sync.heard(revision);
      live.activity.value = activity;
      if (JSON.stringify(people) !== JSON.stringify(live.people.value)) live.people.value = people;
    };
    socket.onclose = () => {
      live.people.value = [];
      // Reading the log tells why it closed, and keeps the page current behind proxies that drop sockets.
      void sync.poll();
      setTimeout(connect, RECONNECT_MS);
    };
  };
  connect();
  return tell;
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
