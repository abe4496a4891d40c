/** Which parts connect and which are alike: suggested by the server, confirmed here. */

import { signal } from "@preact/signals";
import { CheckCheck, Equal, Link } from "lucide-preact";
import { CommandButton, CommandButtons } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { type Edge, Graph } from "../panels/diagrams";
import { Section } from "../panels/pieces";
import { groupsOf, labelOf } from "../plan";
import { add, links } from "../records";
import type { Workspace } from "../workspace";
import { togglePair, twinClasses, withoutTwins } from "./edits";

export function relationsOf({ manual, model, suggested }: Workspace) {
  const hovered = signal<Edge | null>(null);
  const partOf = (id: string) => manual.parts.value.find((part) => part.id === id && part.faces);
  const named = ({ a, b }: { a: string; b: string }) =>
    labelOf(manual.parts.value.filter(({ id }) => id === a || id === b)).replace(",", " and ");
  const areTwins = (ids: string[]) =>
    twinClasses(manual).some((group) => ids.every((id) => group.some((part) => part.id === id)));
  const toggleTwins = (ids: string[]) =>
    manual.edit(
      areTwins(ids)
        ? withoutTwins(manual, ids.slice(1))
        : ids.slice(1).map((b) => add("twin", { a: ids[0], b })),
    );

  const edges = (): Edge[] => {
    const made = manual.rows("connection");
    const open = suggested.pairs("connections").filter(({ a, b }) => !made.some((each) => links(each, a, b)));
    const connections = [...made, ...open].map((pair, i) => ({
      a: pair.a,
      b: pair.b,
      isMade: i < made.length,
      name: `${named(pair)} connect`,
      toggle: () =>
        manual.edit(togglePair(manual, "connection", pair.a, pair.b), i < made.length ? "human" : "machine"),
    }));
    // A class is drawn as a chain, not as all its pairs.
    const chains = [...twinClasses(manual), ...groupsOf(manual.parts.value, suggested.pairs("twins"))].map(
      (group, i) => {
        const ids = manual.parts.value.filter((part) => group.includes(part)).map((part) => part.id);
        const pairs = ids.slice(1).map((b, k) => ({ a: ids[k], b }));
        return i < twinClasses(manual).length ? pairs : pairs.filter(({ a, b }) => !areTwins([a, b]));
      },
    );
    const twins = chains.flat().map(({ a, b }) => ({
      a,
      b,
      isTwin: true,
      isMade: areTwins([a, b]),
      name: `${named({ a, b })} are alike`,
      toggle: () => toggleTwins([a, b]),
    }));
    return [...connections, ...twins].filter(({ a, b }) => partOf(a) && partOf(b));
  };
  const open = () => edges().filter((edge) => !edge.isMade);
  const ids = () => manual.selected.map((part) => part.id);
  const commands = {
    connect: {
      name: "Connect the two selected parts, or part them",
      keys: ["C"],
      icon: Link,
      isEnabled: () => ids().length === 2,
      run: () => manual.edit(togglePair(manual, "connection", ids()[0], ids()[1])),
    },
    twin: {
      name: "Mark the selected parts as alike, or not",
      keys: ["="],
      icon: Equal,
      isEnabled: () => ids().length > 1,
      run: () => toggleTwins(ids()),
    },
    accept: {
      name: "Confirm all suggestions",
      keys: ["Enter"],
      icon: CheckCheck,
      isEnabled: () => open().length > 0,
      run: () =>
        manual.edit(
          open().map(({ a, b, isTwin }) => add(isTwin ? "twin" : "connection", { a, b })),
          "machine",
        ),
    },
  } satisfies Record<string, Command>;

  return {
    commands: Object.values(commands),
    hovered,
    Panel: () => (
      <Section title="Relations" actions={<CommandButtons commands={[commands.connect, commands.twin]} />}>
        {!suggested.areKnown && <p class="muted">Looking for relations…</p>}
        {open().length > 0 && (
          <CommandButton command={commands.accept} text={`Confirm ${counted(open().length, "suggestion")}`} />
        )}
        <Graph
          name="Relations between parts"
          nodes={manual.parts.value.filter((part) => part.faces)}
          edges={edges()}
          selected={ids()}
          onPick={(id, also) => manual.selectPart(id, also)}
          onHover={(edge) => (hovered.value = edge)}
        />
        <p class="muted">
          Straight lines connect, and curved ones are alike. Dashed ones are suggested: click to confirm.
        </p>
        {suggested.pairs("mirrored").length > 0 && (
          <p class="muted">Alike only in a mirror: {suggested.pairs("mirrored").map(named).join("; ")}.</p>
        )}
      </Section>
    ),
    Lines: () => (
      <>
        {edges().map((edge) => {
          const [a, b] = [edge.a, edge.b].map(partOf).map((part) => part && model.anchorOf(part));
          const isShown = hovered.value
            ? hovered.value.name === edge.name
            : !edge.isTwin && (!ids().length || ids().includes(edge.a) || ids().includes(edge.b));
          return (
            a &&
            b &&
            isShown && (
              <line
                key={edge.name}
                class={`relation ${edge.isMade ? "" : "suggested"}`}
                x1={a.x}
                y1={a.y}
                x2={b.x}
                y2={b.y}
              />
            )
          );
        })}
      </>
    ),
  };
}
