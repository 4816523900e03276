// Builds the widget into the Python package. The result is committed, so installing needs no Node.
// With --check, fails if what is committed was built from other sources.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../reflexnb/notebook/static";
const sources = readdirSync("src").map((name) => `src/${name}`);
const hash = createHash("sha256");
for (const path of [...sources.sort(), "build.js", "package-lock.json"]) {
  hash.update(readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
}
const stamp = `/* Built from labextension/ ${hash.digest("hex").slice(0, 16)}. Includes Preact (MIT) and jsdiff (BSD-3-Clause). */`;

if (process.argv.includes("--check")) {
  for (const name of ["widget.js", "widget.css"]) {
    if (!readFileSync(`${outdir}/${name}`, "utf8").startsWith(stamp)) {
      console.error(`${name} is stale. Run: npm --prefix labextension run build`);
      process.exit(1);
    }
  }
} else {
  await build({
    entryPoints: ["src/widget.tsx", "src/widget.css"],
    banner: { js: stamp, css: stamp },
    bundle: true,
    minify: true,
    format: "esm",
    outdir,
  });
}
