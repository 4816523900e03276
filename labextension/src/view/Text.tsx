import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Replacing a text node's data would drop the reader's selection, so a stream is added to it. */
export function Growing({ text }: { text: string }) {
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
      <Growing text={text} />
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
