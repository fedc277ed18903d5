import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  build: {
    // The content security policy allows no inlined fonts.
    assetsInlineLimit: 0,
    // The UI is loaded from the program itself, never over a network.
    chunkSizeWarningLimit: 1000,
  },
  server: { strictPort: true },
});
