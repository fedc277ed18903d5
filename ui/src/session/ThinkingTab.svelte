<script lang="ts">
  import type { SessionDetail } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import Excerpts from "./messages/Excerpts.svelte";

  let { session }: { session: SessionDetail } = $props();
</script>

<Excerpts {session} query={{ only: "thinking" }} label="Thinking">
  {#snippet empty()}
    <Notice title="No thinking on record">
      <p>It shows here for models that reason aloud, when the agent saves it.</p>
    </Notice>
  {/snippet}
</Excerpts>
