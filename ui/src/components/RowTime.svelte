<!-- @component The time at the end of a list's row. -->
<script lang="ts">
  import { clock } from "../lib/clock.svelte";
  import { ago, fullTime } from "../lib/format";

  let { time }: { time: string | null } = $props();
</script>

<span class="time mono muted" title={fullTime(time)}>{time === null ? "–" : ago(time, clock.now)}</span>
