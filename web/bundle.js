// Bundles src/ and public/ into dist/, with a gzipped copy of each file.
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const shared = { bundle: true, outdir: "dist", target: "es2022", logLevel: "warning" };
await Promise.all([
  build({
    ...shared,
    entryPoints: { app: "src/main.tsx", "stream-worker": "src/live/worker.ts" },
    minify: true,
    jsx: "automatic",
    jsxImportSource: "preact",
  }),
  // Not minified: people step through it while they debug their own pages.
  build({ ...shared, entryPoints: { taskwell: "src/client/index.ts" }, format: "esm" }),
]);
copyFileSync("src/client/taskwell.d.ts", "dist/taskwell.d.ts");
cpSync("public", "dist", { recursive: true });

for (const name of readdirSync("dist")) {
  writeFileSync(`dist/${name}.gz`, gzipSync(readFileSync(`dist/${name}`), { level: 9 }));
}
