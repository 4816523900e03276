/** Highlighted code, built as elements and never from HTML. */

import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import { createLowlight } from "lowlight";
import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import { StreamedText } from "./Text";

const highlighter = createLowlight({ python, rust });
const LONGEST_HIGHLIGHTED = 20_000;

type Token = ReturnType<typeof highlighter.highlight>["children"][number];

export function Code({ text, language = "" }: { text: string; language?: string }) {
  const tokens = useMemo(
    () =>
      highlighter.listLanguages().includes(language) && text.length <= LONGEST_HIGHLIGHTED
        ? highlighter.highlight(language, text).children.map(draw)
        : [<StreamedText text={text} />],
    [text, language],
  );
  return <pre>{tokens}</pre>;
}

function draw(token: Token): ComponentChild {
  if (token.type === "text") return <StreamedText text={token.value} />;
  if (token.type !== "element") return null;
  const [kind] = [token.properties.className].flat();
  return <span data-token={String(kind).replace("hljs-", "")}>{token.children.map(draw)}</span>;
}
