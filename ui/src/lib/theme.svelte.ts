import { MediaQuery } from "svelte/reactivity";

export const THEMES = ["system", "light", "dark"] as const;
type Choice = (typeof THEMES)[number];

const KEY = "theme";

class Theme {
  choice: Choice = $state(THEMES.find((choice) => choice === localStorage.getItem(KEY)) ?? "system");
  readonly #prefersDark = new MediaQuery("prefers-color-scheme: dark");

  get current(): "light" | "dark" {
    if (this.choice !== "system") return this.choice;
    return this.#prefersDark.current ? "dark" : "light";
  }

  choose(choice: Choice): void {
    this.choice = choice;
    localStorage.setItem(KEY, choice);
  }
}

export const theme = new Theme();
