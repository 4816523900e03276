/** A run as one HTML file that holds the view, and is forbidden to use the network. */

import { title } from "../../view/phrases";
import type { SavedRun } from "../saved/outputs";

const POLICY =
  `default-src 'none'; script-src 'sha256-${PAGE.scriptHash}'; style-src 'unsafe-inline'; ` +
  "img-src data:; base-uri 'none'; form-action 'none'";

export function downloadPage({ recording, summary: { run } }: SavedRun): void {
  const name = run.plan ? title(run.plan) : "";
  const escaped = name.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  // Escape "<", so that no text in the run can close the script element.
  const data = JSON.stringify(recording).replaceAll("<", String.raw`\u003c`);
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped} · Reflexion run</title>
<style>${PAGE.style}</style>
</head>
<body>
<main></main>
<noscript>This page needs JavaScript to show the run. It loads nothing from anywhere.</noscript>
<script type="application/json" id="run">${data}</script>
<script>${PAGE.script}</script>
</body>
</html>
`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  link.download = `${`${name.slice(0, 40)} ${run.id}`.replace(/[^\p{L}\p{N}_]+/gu, "-")}.html`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
