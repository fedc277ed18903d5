<!-- @component Steps through the messages of a session that have a text. -->
<script lang="ts" module>
  export const finding = $state({ isOpen: false, requests: 0 });
</script>

<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";

  import { commands } from "../api/bindings";
  import { touches } from "../api/changes.svelte";
  import { counted, number } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { route, sessionHref } from "../lib/route.svelte";

  /** `from` gives the message at the top of the screen. */
  let { id, from }: { id: string; from: () => number } = $props();

  let text = $state("");
  let shownFor = "";
  const found = new Live(
    async () => {
      const asked = text;
      return { asked, positions: await commands.findInSession(id, asked) };
    },
    (change) => touches(change, id),
  );
  const positions = $derived(found.value?.positions ?? []);
  const place = $derived(positions.indexOf(route.number("at") ?? -1));

  function show(at: number | undefined): void {
    route.replace(sessionHref(id, "messages", { at, mark: at !== undefined && found.value?.asked }));
  }

  const step = (by: 1 | -1): void => show(positions.at((place + by) % positions.length));

  $effect(() => {
    const asked = found.value?.asked;
    if (asked === undefined || asked === shownFor) return;
    shownFor = asked;
    // The message in view stays while it matches, so a late answer does not undo a step.
    untrack(() => show(positions[place] ?? positions.find((at) => at >= from()) ?? positions[0]));
  });

  function onkeydown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape") finding.isOpen = false;
    else return;
    event.preventDefault();
  }

  function takeFocus(input: HTMLInputElement): void {
    if (finding.requests === 0) return;
    input.focus();
    input.select();
  }
</script>

<search class="row">
  <input
    class="field grow"
    aria-label="Find in this session"
    placeholder="Find in this session"
    autocomplete="off"
    spellcheck="false"
    bind:value={text}
    oninput={() => queueMicrotask(found.reload)}
    {onkeydown}
    {@attach takeFocus}
  />
  <span class="muted" role="status">
    {#if found.error}{found.error.message}
    {:else if found.value?.asked}{place >= 0 ? `${number(place + 1)} of ` : ""}{counted(
        positions.length,
        "message",
      )}{/if}
  </span>
  <span class="grow"></span>
  <button
    class="quiet-button"
    aria-label="Previous match"
    title="Previous match (Shift+Enter)"
    onclick={() => step(-1)}
  >
    <ChevronUp size={14} />
  </button>
  <button class="quiet-button" aria-label="Next match" title="Next match (Enter)" onclick={() => step(1)}>
    <ChevronDown size={14} />
  </button>
  <button
    class="quiet-button"
    aria-label="Close"
    title="Close (Esc)"
    onclick={() => (finding.isOpen = false)}
  >
    <X size={14} />
  </button>
</search>

<style>
  search {
    margin: 0 var(--gutter);
    padding: 6px 0;
    border-bottom: 1px solid var(--line);
  }

  input {
    max-width: 360px;
  }
</style>
