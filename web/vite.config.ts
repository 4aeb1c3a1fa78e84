import { defineConfig } from "vite";

const server = process.env.FINDSPOT_URL ?? "http://127.0.0.1:7468";

export default defineConfig({
  build: {
    outDir: "../crates/server/bundle",
    emptyOutDir: true,
    license: { fileName: "licenses.txt" },
    // For older browsers light-dark() is resolved at the root, which would make the viewer light too.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    modulePreload: false,
    assetsInlineLimit: 0,
  },
  server: {
    // The server refuses a foreign Host or Origin.
    proxy: { "/api": { target: server, changeOrigin: true, headers: { origin: new URL(server).origin } } },
  },
});
