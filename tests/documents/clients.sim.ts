/** The browser's own replica and sync against a real server. test_convergence.py starts both. */

import type { Snapshot } from "../../static/src/api-types";
import "fake-indexeddb/auto";
import { expect, test } from "vitest";
import { Outbox } from "../../static/src/document/outbox";
import type { Op } from "../../static/src/document/patch";
import { Replica } from "../../static/src/document/replica";
import { DocumentState } from "../../static/src/document/state";
import { type Server, Sync } from "../../static/src/document/sync";

const { url, tokens, documents } = JSON.parse(process.env.JOINERY_SIMULATION ?? "{}");

function generator(seed: number) {
  let state = seed * 2654435761 + 1;
  return (below: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

function contents(state: DocumentState) {
  return {
    labels: Object.fromEntries(state.records("label")),
    faces: Array.from(state.array("faces"), (slot) => state.idOf(slot)),
  };
}

/** A tab whose requests, or only their answers, can be lost. */
class Tab {
  losing: "nothing" | "requests" | "answers" = "nothing";
  replica!: Replica;
  sync!: Sync;
  private life = 0;

  constructor(
    private readonly user: number,
    private readonly document: string,
  ) {}

  async call(path: string, body?: unknown) {
    const headers = { Authorization: `Bearer ${tokens[this.user]}` };
    const response = await fetch(`${url}/api/documents/${this.document}/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response.json();
  }

  /** As after a reload: only the outbox is left of the old tab. */
  async open(): Promise<this> {
    const life = ++this.life;
    const lossy = async (path: string, body?: unknown) => {
      if (life !== this.life) return new Promise(() => {});
      if (this.losing === "requests") throw new Error("lost");
      const answer = await this.call(path, body);
      if (life !== this.life) return new Promise(() => {});
      if (this.losing === "answers") throw new Error("lost");
      return answer;
    };
    const server: Server = {
      send: (patch, after) => lossy(`patches/?after=${after}`, patch),
      read: (after) => lossy(`log/?after=${after}`),
    };
    const outbox = new Outbox(this.user, this.document);
    const unsent = await outbox.unsent();
    this.replica = new Replica(await this.call(""), unsent, "tab");
    this.sync = new Sync(this.replica, outbox, server);
    return this;
  }
}

test.each(documents.map((document: string, seed: number) => [seed, document]))(
  "clients that edit, undo, disconnect and retry end in one state (seed %i)",
  async (seed, document) => {
    const random = generator(seed as number);
    const tabs = await Promise.all([0, 1, 2].map((user) => new Tab(user, document as string).open()));
    const submitted = new Set<string>();
    for (let step = 0; step < 150; step++) {
      const tab = tabs[random(tabs.length)];
      const { replica, sync } = tab;
      const ids = [...replica.state.records("label").keys()];
      const [one, other] = [ids[random(ids.length)], ids[random(ids.length)]];
      const name = { category: "ab"[random(2)], number: 1 + random(3) };
      const make: Op = { op: "set", kind: "label", id: crypto.randomUUID(), fields: name };
      const paint: Op = {
        op: "paint",
        array: "faces",
        label: random(5) ? one : null,
        runs: [random(20), 1 + random(12)],
      };
      const successor = random(2) && other !== one ? other : undefined;
      const edit = (...ops: Op[]) => replica.edit(one ? ops : [make]);
      const moves = [
        () => edit(make),
        () => edit(paint),
        () => edit(paint),
        () => edit(paint),
        () =>
          edit({
            op: "set",
            kind: "label",
            id: one,
            fields: random(2) || one === other ? name : { parent: other },
          }),
        () =>
          edit(
            { op: "relabel", array: "faces", source: one, target: successor ?? null },
            { op: "delete", kind: "label", id: one, successor },
          ),
        () => replica.undo(),
        () => replica.undo(),
        () => replica.redo(),
        () => (tab.losing = (["nothing", "nothing", "requests", "answers"] as const)[random(4)]),
        () => sync.poll(),
        () => sync.poll(),
        () => random(3) || tab.open(),
      ];
      const moved = moves[random(moves.length)]();
      for (const { patch } of replica.pending) submitted.add(patch.id);
      await moved;
    }

    for (const tab of tabs) tab.losing = "nothing";
    for (const tab of [...tabs, ...tabs, ...tabs]) await tab.sync.poll();
    const snapshot: Snapshot = await tabs[0].call("");
    const truth = new DocumentState(snapshot.lengths);
    truth.apply(snapshot.ops);
    for (const { replica, sync } of tabs) {
      expect(contents(replica.state)).toEqual(contents(truth));
      expect(sync.leftovers.value.filter(({ refusal }) => refusal)).toEqual([]);
    }
    const logged = (await tabs[0].call("log/?after=1")).entries.map(({ id }: { id: string }) => id);
    expect(logged.toSorted()).toEqual([...submitted].sort());
  },
  120_000,
);
