/** The graph of what connects, and the assembly tree. */

import { css, type Rgb } from "../../viewport/palette";
import type { Node, Step } from "../plan";
import { NEUTRAL } from "../plan";
import { Tag } from "./pieces";

const WIDTH = 276;

export interface Edge {
  a: string;
  b: string;
  /** One that is not made is dashed. */
  isMade: boolean;
  isTwin?: boolean;
  name: string;
  toggle(): void;
}

interface GraphProps {
  name: string;
  nodes: { id: string; label: string; color: Rgb }[];
  edges: Edge[];
  selected: string[];
  onPick(id: string, also: boolean): void;
  onHover?(edge: Edge | null): void;
}

/** SVG has no buttons, so this makes a group work as one. */
function asButton(name: string, pressed: boolean, run: (event: { shiftKey: boolean }) => void) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    run(event);
  };
  const onMouseDown = (event: MouseEvent) => event.preventDefault();
  return {
    role: "button",
    tabindex: 0,
    "aria-label": name,
    "aria-pressed": pressed,
    onClick: run,
    onKeyDown,
    onMouseDown,
  } as const;
}

export function Graph({ name, nodes, edges, selected, onPick, onHover }: GraphProps) {
  const height = nodes.length < 3 ? 40 : Math.min(70 + 14 * nodes.length, 240);
  const places = new Map(
    nodes.map(({ id }, i) => {
      const angle = Math.PI * (1 + (2 * i) / nodes.length);
      return [
        id,
        {
          x: WIDTH / 2 + (WIDTH / 2 - 40) * Math.cos(angle),
          y: height / 2 + (height / 2 - 14) * Math.sin(angle),
        },
      ];
    }),
  );
  return (
    <svg class="diagram" viewBox={`0 0 ${WIDTH} ${height}`} aria-label={name}>
      {edges.map((edge) => {
        const [a, b] = [places.get(edge.a), places.get(edge.b)];
        if (!a || !b) return null;
        // A twin's line bends, so that a connection between the same parts shows too.
        const bend = edge.isTwin ? 16 / Math.hypot(b.x - a.x, b.y - a.y) : 0;
        const d = `M${a.x} ${a.y}Q${(a.x + b.x) / 2 + (b.y - a.y) * bend} ${(a.y + b.y) / 2 + (a.x - b.x) * bend} ${b.x} ${b.y}`;
        return (
          <g
            key={edge.name}
            class={`edge ${edge.isTwin ? "twin" : ""}`}
            {...asButton(edge.name, edge.isMade, edge.toggle)}
            onPointerEnter={() => onHover?.(edge)}
            onPointerLeave={() => onHover?.(null)}
          >
            <title>{`${edge.name}: click to ${edge.isMade ? "remove" : "confirm"}`}</title>
            <path class="reach" d={d} />
            <path d={d} />
          </g>
        );
      })}
      {nodes.map(({ id, label, color }) => (
        <g
          key={id}
          {...asButton(`Select ${label}`, selected.includes(id), (event) => onPick(id, event.shiftKey))}
        >
          <Tag
            at={places.get(id) ?? { x: 0, y: 0 }}
            text={label.length > 9 ? `${label.slice(0, 8)}…` : label}
            color={color}
            kind={selected.includes(id) ? "selected" : ""}
          />
        </g>
      ))}
    </svg>
  );
}

/** Parts down the left, and each join further right than those that it builds on. */
export function Tree({
  roots,
  current,
  onPick,
}: {
  roots: Node[];
  current?: Step;
  onPick(step: Step): void;
}) {
  const depthOf = (node: Node): number => Math.max(-1, ...node.children.map(depthOf)) + 1;
  const stride = Math.min((WIDTH - 60) / Math.max(1, ...roots.map(depthOf)), 70);
  const [lines, tags] = [[] as string[], [] as preact.JSX.Element[]];
  let rows = 0;
  const place = (node: Node): { x: number; y: number } => {
    const below = node.children.map(place);
    const at = {
      x: 18 + stride * depthOf(node),
      y: below.length ? (below[0].y + below[below.length - 1].y) / 2 : 12 + 22 * rows++,
    };
    lines.push(...below.map(({ x, y }) => `M${x} ${y}H${at.x}V${at.y}`));
    const [{ step }, [part]] = [node, node.parts];
    const isCurrent = step?.id === current?.id;
    tags.push(
      step ? (
        <g key={tags.length} {...asButton(`Go to step ${step.number}`, isCurrent, () => onPick(step))}>
          <Tag
            at={at}
            text={stride > 50 ? `Step ${step.number}` : `S${step.number}`}
            color={NEUTRAL}
            kind={isCurrent ? "selected" : ""}
          />
        </g>
      ) : (
        <Tag
          key={tags.length}
          at={at}
          text={part.label}
          color={current?.pieces.find(({ members }) => members.includes(part))?.color ?? NEUTRAL}
        />
      ),
    );
    return at;
  };
  roots.forEach(place);
  return (
    <svg class="diagram" viewBox={`0 0 ${WIDTH} ${22 * rows + 2}`} aria-label="Assembly tree">
      <path d={lines.join("")} fill="none" stroke={css(NEUTRAL)} />
      {tags}
    </svg>
  );
}
