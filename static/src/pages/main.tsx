import { CircleUser, Lock, LogOut } from "lucide-preact";
import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { show, ThemeButton } from "../ui/app";
import { Empty, IconButton } from "../ui/controls";
import { ExportPage } from "./datasets/export";
import { ModelsPage } from "./datasets/models";
import { FieldsPage } from "./fields/fields";
import { AccountPage } from "./home/account";
import { ProjectsPage } from "./home/projects";
import { CapturesPage } from "./imports/captures";
import { ManualsPage } from "./manuals/manuals";
import { PeoplePage } from "./people/people";
import { ScansPage } from "./scans/scans";
import { SettingsPage } from "./settings/settings";
import { VocabularyPage } from "./vocabulary/vocabulary";
import { DashboardPage } from "./work/dashboard";
import { WorkPage } from "./work/work";

const PAGES = {
  projects: ProjectsPage,
  account: AccountPage,
  scans: ScansPage,
  captures: CapturesPage,
  manuals: ManualsPage,
  work: WorkPage,
  dashboard: DashboardPage,
  people: PeoplePage,
  vocabulary: VocabularyPage,
  fields: FieldsPage,
  settings: SettingsPage,
  export: ExportPage,
  models: ModelsPage,
};
const TABS = {
  scans: ["Scans", ""],
  captures: ["Captures", "captures/"],
  manuals: ["Manuals", "manuals/"],
  work: ["Work", "work/"],
  dashboard: ["Dashboard", "dashboard/"],
  people: ["People", "people/"],
  vocabulary: ["Vocabulary", "vocabulary/"],
  fields: ["Fields", "fields/"],
  export: ["Export", "export/"],
  models: ["Models", "models/"],
  settings: ["Settings", "settings/"],
};
const FOR_ADMINS = ["dashboard", "fields", "export", "models", "settings"];

const { project, user, page } = context;
const Content = PAGES[page as keyof typeof PAGES];
const mayOpen = (id = "") => !FOR_ADMINS.includes(id) || project.role === "admin";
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
              .filter(([id]) => mayOpen(id))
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
      {mayOpen(page) ? (
        <Content />
      ) : (
        <Empty icon={Lock} title="This page is for admins">
          <p>Ask an admin of this project.</p>
        </Empty>
      )}
    </main>
  </>,
);
if (page !== "scans") void sendAbandoned();
