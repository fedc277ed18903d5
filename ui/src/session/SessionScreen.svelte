<script lang="ts">
  import { commands, type SessionDetail } from "../api/bindings";
  import { touches } from "../api/changes.svelte";
  import Pending from "../components/Pending.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { Live } from "../lib/live.svelte";
  import { standingOf } from "../lib/overview";
  import { route, sessionHref, type Tab, TABS } from "../lib/route.svelte";
  import EnvironmentTab from "./EnvironmentTab.svelte";
  import FilesTab from "./FilesTab.svelte";
  import FocusChainTab from "./FocusChainTab.svelte";
  import MessagesTab from "./MessagesTab.svelte";
  import SessionHeader from "./SessionHeader.svelte";
  import SubtasksTab from "./SubtasksTab.svelte";
  import ThinkingTab from "./ThinkingTab.svelte";
  import ToolsTab from "./ToolsTab.svelte";

  let { id }: { id: string } = $props();

  const detail: Live<SessionDetail> = new Live(
    () => commands.session(id),
    (change) => touches(change, id),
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
    Escape: () => route.go(tab === "subtasks" ? route.beforeSession : sessionHref(id)),
  });
</script>

{#if detail.value && detail.error?.code !== "NOT_FOUND"}
  <SessionHeader session={detail.value} standing={standingOf(id)} {tab} />
  <Body session={detail.value} />
{:else}
  <Pending
    error={detail.error}
    retry={detail.reload}
    wayOut={{ name: "All sessions", href: route.lastList }}
  />
{/if}
