import { CircleUser, LogOut } from "lucide-preact";
import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { show, ThemeButton } from "../ui/app";
import { IconButton } from "../ui/controls";
import { AccountPage } from "./account";
import { ExportPage } from "./export";
import { ManualsPage } from "./manuals";
import { PeoplePage } from "./people";
import { ProjectsPage } from "./projects";
import { ScansPage } from "./scans";

const PAGES = {
  projects: ProjectsPage,
  account: AccountPage,
  scans: ScansPage,
  manuals: ManualsPage,
  people: PeoplePage,
  export: ExportPage,
};
const TABS = {
  scans: ["Scans", ""],
  manuals: ["Manuals", "manuals/"],
  people: ["People", "people/"],
  export: ["Export", "export/"],
};

const { project, user, page } = context;
const Content = PAGES[page as keyof typeof PAGES];
const signOut = () => sendAbandoned().then(() => document.forms.namedItem("sign-out")?.submit());

show(
  <>
    <header class="top-bar">
      <a href="/" class="brand">
        <img src="/static/logo.svg" alt="" />
        Joinery
      </a>
      <span class="push" />
      <a class="icon-button with-text" href="/account/">
        <CircleUser />
        {user.username}
      </a>
      <div class="button-row">
        <ThemeButton />
        <IconButton icon={LogOut} name="Sign out" onClick={signOut} />
      </div>
    </header>
    <main class="page">
      {project && (
        <>
          <h1>{project.name}</h1>
          <p class="muted">{project.description}</p>
          <nav class="tabs" aria-label="Project">
            {Object.entries(TABS)
              .filter(([id]) => id !== "export" || project.role === "admin")
              .map(([id, [name, path]]) => (
                <a
                  key={id}
                  href={`/projects/${project.id}/${path}`}
                  aria-current={id === page ? "page" : undefined}
                >
                  {name}
                </a>
              ))}
          </nav>
        </>
      )}
      <Content />
    </main>
  </>,
);
if (page !== "scans") void sendAbandoned();
