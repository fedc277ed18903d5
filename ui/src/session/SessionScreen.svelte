<script lang="ts">
  import { untrack } from "svelte";

  import Pending from "../components/Pending.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { standingOf } from "../lib/overview";
  import { route, sessionHref, type Tab, TABS } from "../lib/route.svelte";
  import { liveSession } from "./detail";
  import EnvironmentTab from "./EnvironmentTab.svelte";
  import FilesTab from "./FilesTab.svelte";
  import { finding } from "./FindBar.svelte";
  import FocusChainTab from "./FocusChainTab.svelte";
  import MessagesTab from "./MessagesTab.svelte";
  import SessionHeader from "./SessionHeader.svelte";
  import SubtasksTab from "./SubtasksTab.svelte";
  import ThinkingTab from "./ThinkingTab.svelte";
  import ToolsTab from "./ToolsTab.svelte";

  let { id }: { id: string } = $props();

  const detail = liveSession(untrack(() => id));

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

  $effect(() => () => (finding.isOpen = false));

  function find(): void {
    if (tab !== "messages") route.go(sessionHref(id, "messages"));
    finding.isOpen = true;
    finding.requests++;
  }

  useKeys({
    "mod+f": find,
    Escape: () => route.go(tab === "subtasks" ? route.beforeSession : sessionHref(id)),
  });
</script>

{#if detail.value && detail.error?.code !== "NOT_FOUND"}
  <SessionHeader session={detail.value} standing={standingOf(detail.value.id)} {tab} />
  <Body session={detail.value} />
{:else}
  <Pending
    error={detail.error}
    retry={detail.reload}
    wayOut={{ name: "All sessions", href: route.lastList }}
  />
{/if}
