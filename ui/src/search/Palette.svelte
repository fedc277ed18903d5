<!-- @component Searches as the person types, and runs the app's commands. -->
<script lang="ts">
  import Search from "@lucide/svelte/icons/search";
  import SquareChevronRight from "@lucide/svelte/icons/square-chevron-right";
  import { untrack } from "svelte";

  import { commands, type Hit, type Status } from "../api/bindings";
  import { isDesktop } from "../api/transport";
  import ErrorText from "../components/ErrorText.svelte";
  import Modal from "../components/Modal.svelte";
  import { counted } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { route, searchHref } from "../lib/route.svelte";
  import { dialogs } from "../shell/actions.svelte";
  import { allCommands, type Command, matching } from "./commands";
  import { type Filters, hitHref, queryOf } from "./filters";
  import FilterSelects from "./FilterSelects.svelte";
  import HitRow from "./HitRow.svelte";

  let { status }: { status: Status } = $props();

  const COMMANDS_ABOVE_HITS = 3;

  let modal: Modal | undefined = $state();
  let text = $state("");
  let cursor = $state(0);
  /** Enter was pressed before the answer came. */
  let opensFirst = $state(false);
  const filters = $state({ project: "", machine: "", agent: "", days: "" });

  const wantsCommands = $derived(text.trim() === "" || text.startsWith(">"));
  const query = $derived(queryOf(wantsCommands ? "" : text, filters, status));
  // New files do not change the list under the cursor.
  const found = new Live(
    async () => {
      const asked = query;
      return { asked, ...(await commands.search(asked)) };
    },
    () => false,
  );
  const notifications = new Live(commands.notifications, () => false);
  const isCurrent = $derived(found.value?.asked === query);
  const options: (Command | Hit)[] = $derived.by(() => {
    const named = matching(
      allCommands(status, isDesktop ? notifications.value : undefined),
      text.replace(/^>/, ""),
    );
    const hits = found.value?.hits ?? [];
    const rest =
      found.value?.more && hits.length > 0
        ? [{ name: "There are more. Show all results", run: showAll }]
        : [];
    return wantsCommands ? named : [...named.slice(0, COMMANDS_ABOVE_HITS), ...hits, ...rest];
  });

  $effect(() => {
    if (query) untrack(found.reload);
  });
  $effect(() => {
    if (opensFirst && isCurrent) untrack(() => choose(options[0]));
  });

  function choose(option: Command | Hit | undefined): void {
    opensFirst = false;
    if (!option) return;
    modal?.close();
    if ("run" in option) return option.run();
    route.go(hitHref(option));
  }

  function showAll(): void {
    modal?.close();
    route.go(searchHref({ text, ...filters }));
  }

  function onkeydown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // With an input method, these keys choose among its characters.
    if (event.isComposing || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step !== undefined) cursor = (cursor + step + options.length) % Math.max(1, options.length);
    else if (event.shiftKey && !wantsCommands) showAll();
    else if (isCurrent || "run" in (options[cursor] ?? {})) choose(options[cursor]);
    else opensFirst = true;
  }

  function filter(changed: Filters): void {
    Object.assign(filters, changed);
    cursor = 0;
  }
</script>

<Modal bind:this={modal} label="Search" isHigh isBare onclose={() => (dialogs.search = false)}>
  <div class="top row">
    <Search size={16} />
    <input
      class="grow"
      role="combobox"
      aria-label="Search"
      aria-controls="palette-options"
      aria-expanded={options.length > 0}
      aria-activedescendant={options.length > 0 ? `palette-option-${cursor}` : undefined}
      placeholder="Search prompts, answers, commands, output, tasks and notes"
      autocomplete="off"
      spellcheck="false"
      bind:value={text}
      oninput={() => ((cursor = 0), (opensFirst = false))}
      {onkeydown}
    />
  </div>
  <div class="filters row wrap">
    <FilterSelects {status} {filters} onchange={filter} />
    <span class="hint grow clip muted" role="status">
      {wantsCommands
        ? "Type > for commands alone"
        : isCurrent
          ? `${found.value?.more ? "The first " : ""}${counted(found.value?.hits.length ?? 0, "hit")}`
          : ""}
    </span>
    {#if !wantsCommands}
      <button
        class="all link"
        title="With more filters, and regular expressions (Shift+Enter)"
        onclick={showAll}
      >
        All results
      </button>
    {/if}
  </div>
  <ul id="palette-options" role="listbox" aria-label="Results" hidden={options.length === 0}>
    {#each options as option, at (at)}
      <!-- svelte-ignore a11y_click_events_have_key_events (the input has the keys) -->
      <li
        id="palette-option-{at}"
        class="row"
        role="option"
        aria-selected={at === cursor}
        onclick={() => choose(option)}
        {@attach (row) => void (at === cursor && row.scrollIntoView({ block: "nearest" }))}
      >
        {#if "run" in option}
          <span class="row muted"><SquareChevronRight size={15} /></span>{option.name}
        {:else}
          <HitRow hit={option} />
        {/if}
      </li>
    {/each}
  </ul>
  {#if found.error}
    <p class="none bad" role="alert"><ErrorText text={found.error.message} /></p>
  {:else if options.length === 0 && isCurrent}
    <p class="none muted">
      {wantsCommands
        ? "No command has that name."
        : "Nothing matches. Each word must begin a word, or a part of an identifier."}
    </p>
  {/if}
</Modal>

<style>
  .top {
    gap: 10px;
    padding: 0 16px;
  }

  input {
    height: 48px;
    border: 0;
    outline: none;
    background: none;
    font-size: 15px;
  }

  .filters {
    padding: 0 16px 10px;
    border-bottom: 1px solid var(--line);
    font-size: 12px;
  }

  .filters :global(select) {
    height: 26px;
  }

  .all {
    flex: none;
  }

  .hint {
    text-align: right;
  }

  ul {
    max-height: calc(82vh - 90px);
    padding: 6px;
    overflow-y: auto;
  }

  li {
    gap: 11px;
    padding: 7px 10px;
    border-radius: 6px;
    cursor: pointer;
    scroll-margin: 6px;
  }

  li:hover {
    background: var(--panel);
  }

  li[aria-selected="true"] {
    background: var(--hover);
    box-shadow: inset 2px 0 var(--blue);
  }

  .none {
    padding: 16px;
  }
</style>
