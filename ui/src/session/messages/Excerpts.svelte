<!-- @component The blocks of one sort, picked out of a session's messages. -->
<script lang="ts">
  import { type Snippet, untrack } from "svelte";

  import type { MessageQuery, SessionDetail } from "../../api/bindings";
  import MessageList from "./MessageList.svelte";
  import { MessagePages } from "./pages.svelte";

  interface Props {
    session: SessionDetail;
    query: MessageQuery;
    label: string;
    empty: Snippet;
  }

  let { session, query, label, empty }: Props = $props();

  const pages = untrack(() => new MessagePages(session.id, query));
</script>

<div><MessageList {session} rows={pages.rows} {label} excerpts {empty} /></div>

<style>
  div {
    display: flex;
    flex: 1;
    flex-direction: column;
    padding-top: 8px;
  }
</style>
