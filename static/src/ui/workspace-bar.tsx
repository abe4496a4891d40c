import type { ComponentChildren } from "preact";
import { context } from "../context";
import { Drawer, TeamButtons } from "../team/drawer";
import type { TeamState } from "../team/team-state";
import { ThemeButton } from "./app";
import { CommandButtons } from "./controls";
import type { Command } from "./shortcuts";
import { TabStrip } from "./tabs";

interface TopBarProps {
  about: { name: string; exportId: string };
  /** The project's page that lists it. */
  list?: string;
  team: TeamState;
  tabs: Command[];
  buttons: Command[];
  children?: ComponentChildren;
}

/** The bar above a workspace, and the team's drawer beside it. */
export function WorkspaceBar({ about, list = "", team, tabs, buttons, children }: TopBarProps) {
  const { project } = context;
  return (
    <>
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
          <CommandButtons commands={buttons} />
          <ThemeButton />
        </div>
        <TeamButtons team={team} />
      </header>
      <Drawer team={team} />
    </>
  );
}
