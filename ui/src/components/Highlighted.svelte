<script lang="ts">
  import { highlight } from "../lib/highlight";

  let { code, language }: { code: string; language: string } = $props();
</script>

<!-- eslint-disable-next-line svelte/no-at-html-tags -- highlight escapes its input -->
{@html highlight(code, language)}
