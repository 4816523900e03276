// Builds each widget into the Python package. The result is committed, so installing needs no Node.
// With --check, fails if what is committed was built from other sources.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../reflexnb/notebook/static";
const sources = readdirSync("src", { recursive: true })
  .filter((name) => name.includes("."))
  .map((name) => `src/${name}`);
const widgets = readdirSync("src/widgets");
const hash = createHash("sha256");
for (const path of [...sources.sort(), "build.js", "package-lock.json"]) {
  hash.update(readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
}
const stamp = `/* Built from labextension/ ${hash.digest("hex").slice(0, 16)}. Includes Preact, lowlight, Valibot (MIT), highlight.js and jsdiff (BSD-3-Clause). */`;

if (process.argv.includes("--check")) {
  for (const name of widgets.flatMap((file) =>
    ["js", "css"].map((end) => file.replace(/\w+$/, end)),
  )) {
    if (!readFileSync(`${outdir}/${name}`, "utf8").startsWith(stamp)) {
      console.error(`${name} is stale. Run: npm --prefix labextension run build`);
      process.exit(1);
    }
  }
} else {
  await build({
    entryPoints: widgets.map((name) => `src/widgets/${name}`),
    banner: { js: stamp, css: stamp },
    bundle: true,
    minify: true,
    format: "esm",
    outdir,
  });
}
