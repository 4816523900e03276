import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Appends new text to the existing text node. Replacing it would clear the reader's selection. */
export function StreamedText({ text }: { text: string }) {
  const span = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const node = span.current?.firstChild;
    if (node instanceof Text && text.startsWith(node.data)) {
      node.appendData(text.slice(node.length));
    } else if (node instanceof Text && node.data.startsWith(text)) {
      node.deleteData(text.length, node.length);
    } else {
      span.current?.replaceChildren(text);
    }
  }, [text]);
  return <span ref={span} />;
}

export function Prose({ text = "", quiet = false }: { text?: string; quiet?: boolean }) {
  return (
    <div class={quiet ? "rx-prose rx-quiet" : "rx-prose"}>
      <StreamedText text={text} />
    </div>
  );
}

export function Badge({ tone, children }: { tone?: string; children: ComponentChildren }) {
  return (
    <span class="rx-badge" data-tone={tone}>
      {children}
    </span>
  );
}
