/** What the palette can do besides search. */
import { commands, type Notifications, type Status } from "../api/bindings";
import {
  AGENTS_HREF,
  NOW_HREF,
  PLANS_HREF,
  projectHref,
  route,
  searchHref,
  sessionsHref,
  SETTINGS_HREF,
  usageHref,
} from "../lib/route.svelte";
import { folded } from "../lib/text";
import { theme, THEMES } from "../lib/theme.svelte";
import { checkFolders, chooseFolder, dialogs, goToAgent, setDemo } from "../shell/actions.svelte";
import { attempt, toasts } from "../shell/toasts.svelte";

export interface Command {
  name: string;
  run: () => void;
}

function pause(wanted: Notifications, paused: boolean): void {
  attempt(async () => {
    await commands.setNotifications({ ...wanted, paused });
    toasts.notice(`Notifications are ${paused ? "paused" : "on again"}.`);
  });
}

/** `notifications` is left out where there are none to pause. */
export function allCommands(status: Status, notifications: Notifications | undefined): Command[] {
  const goTo = (name: string, href: string): Command => ({
    name: `Go to ${name}`,
    run: () => route.go(href),
  });
  return [
    goTo("Now", NOW_HREF),
    goTo("Sessions", sessionsHref()),
    goTo("Boards", AGENTS_HREF),
    goTo("Taskmaster", PLANS_HREF),
    goTo("Usage", usageHref()),
    goTo("this week's report", usageHref({}, "report")),
    goTo("the review queue", sessionsHref({ unreviewed: true })),
    goTo("Search", searchHref()),
    goTo("Settings", SETTINGS_HREF),
    { name: "Go to the agent that has waited longest", run: () => goToAgent(null) },
    { name: "Open folder…", run: chooseFolder },
    { name: "Check the folders now", run: checkFolders },
    ...(notifications
      ? [
          {
            name: `${notifications.paused ? "Resume" : "Pause"} notifications`,
            run: () => pause(notifications, !notifications.paused),
          },
        ]
      : []),
    ...THEMES.filter((choice) => choice !== theme.choice).map((choice) => ({
      name: `Use the ${choice} theme`,
      run: () => theme.choose(choice),
    })),
    { name: status.demo ? "Leave the demo" : "Show the demo", run: () => setDemo(!status.demo) },
    { name: "Show the keys", run: () => (dialogs.keys = true) },
    ...status.projects.map(({ name, path }) => goTo(`project ${name}`, projectHref(path))),
  ];
}

/** Each typed word must begin a word of the name. */
export function matching(all: Command[], text: string): Command[] {
  const words = folded(text).split(/\s+/).filter(Boolean);
  return all.filter(({ name }) => words.every((word) => folded(` ${name}`).includes(` ${word}`)));
}
