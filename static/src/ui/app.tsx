import "@fontsource-variable/inter/wght.css";
import "../styles/tokens.css";
import "../styles/controls.css";
import "../styles/pages.css";
import "../styles/workspace.css";
import "../styles/placing.css";
import "../styles/team.css";

import { effect } from "@preact/signals";
import { SunMoon } from "lucide-preact";
import { type ComponentChildren, render } from "preact";
import { IconButton } from "./controls";
import { guardPresses } from "./presses";
import { stored } from "./stored";
import { Toasts } from "./toasts";
import { showTooltips } from "./tooltips";

const theme = stored("theme", "");
effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});
showTooltips();
guardPresses();

export function show(page: ComponentChildren): void {
  const root = document.getElementById("app") as HTMLElement;
  render([page, <Toasts key="toasts" />], root);
}

export function ThemeButton() {
  const isDark = () =>
    theme.value ? theme.value === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  return (
    <IconButton
      icon={SunMoon}
      name="Light or dark"
      onClick={() => (theme.value = isDark() ? "light" : "dark")}
    />
  );
}
