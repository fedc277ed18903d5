<script lang="ts">
  import { commands, type SessionDetail, type SessionState } from "../api/bindings";
  import { touches } from "../api/changes.svelte";
  import Pending from "../components/Pending.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { Live } from "../lib/live.svelte";
  import { route, sessionHref, type Tab, TABS } from "../lib/route.svelte";
  import EnvironmentTab from "./EnvironmentTab.svelte";
  import FilesTab from "./FilesTab.svelte";
  import FocusChainTab from "./FocusChainTab.svelte";
  import MessagesTab from "./MessagesTab.svelte";
  import SessionHeader from "./SessionHeader.svelte";
  import SubtasksTab from "./SubtasksTab.svelte";
  import ThinkingTab from "./ThinkingTab.svelte";
  import ToolsTab from "./ToolsTab.svelte";

  /** `standing` is known for the last day's sessions. */
  let { id, standing }: { id: string; standing: SessionState | undefined } = $props();

  const detail: Live<SessionDetail> = new Live(
    () => commands.session(id),
    // Any other session could be a new child, which adds to the total.
    (change) => touches(change, id) || change.sessionIds.length > 0,
  );

  const tab: Tab = $derived(TABS.find((name) => name === route.path[2]) ?? "subtasks");
  const Body = $derived(
    {
      messages: MessagesTab,
      subtasks: SubtasksTab,
      tools: ToolsTab,
      thinking: ThinkingTab,
      files: FilesTab,
      environment: EnvironmentTab,
      focus: FocusChainTab,
    }[tab],
  );

  useKeys({
    ...Object.fromEntries(TABS.map((name, at) => [at + 1, () => route.go(sessionHref(id, name))])),
    Escape: () => route.go(tab === "subtasks" ? route.beforeSession : sessionHref(id)),
  });
</script>

{#if detail.value && detail.error?.code !== "NOT_FOUND"}
  <SessionHeader session={detail.value} {standing} {tab} />
  <Body session={detail.value} />
{:else}
  <Pending error={detail.error} retry={detail.reload} />
{/if}
