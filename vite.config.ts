/// <reference types="vitest/config" />
import { defineConfig } from "vite";

export default defineConfig(({ mode }) => ({
  base: "./",
  publicDir: "static/public",
  build: {
    outDir: "annotator/static",
    target: "es2022",
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    cssCodeSplit: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licences.txt" },
    rolldownOptions: {
      input: {
        pages: "static/src/pages/main.tsx",
        scan: "static/src/scans/main.tsx",
        manual: "static/src/manuals/main.tsx",
        theme: "static/src/ui/theme-at-load.ts",
      },
      output: {
        // The templates name the entries and the style sheet. All else is cached for ever under its hash.
        entryFileNames: "[name].js",
        chunkFileNames: "hashed/[name]-[hash].js",
        assetFileNames: ({ names }) =>
          names[0]?.endsWith(".css") ? "style.css" : "hashed/[name]-[hash][extname]",
      },
    },
  },
  // Simulations need a server, so the Python tests start them.
  test: { include: [mode === "simulation" ? "tests/**/*.sim.ts" : "tests/**/*.test.ts"] },
}));
