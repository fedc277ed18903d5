import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/prose.css";

import { mount } from "svelte";

import App from "./App.svelte";
import { guardDoubleClick } from "./lib/clicks";

addEventListener("click", guardDoubleClick, { capture: true });
mount(App, { target: document.body });
