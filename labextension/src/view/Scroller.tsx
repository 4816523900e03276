import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  look: string;
  label: string;
  children: ComponentChildren;
  /** While set, it keeps to its end, unless the reader has scrolled away from there. */
  growing?: boolean;
  /** A selector for what to open at. */
  startAt?: string;
}

const NEAR_PIXELS = 8;

/** A box of limited height that the keyboard can scroll. */
export function Scroller({ look, label, children, growing, startAt }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const leftAt = useRef(0);

  const noteScrolling = () => {
    const box = frame.current;
    if (!box || box.scrollTop === leftAt.current) return;
    leftAt.current = box.scrollTop;
    const below = box.scrollHeight - box.clientHeight - box.scrollTop;
    box.toggleAttribute("data-scrolled", below > NEAR_PIXELS);
  };
  const scrollTo = (box: HTMLElement, top: number) => {
    box.scrollTop = top;
    leftAt.current = box.scrollTop;
  };
  useLayoutEffect(() => {
    const [box, start] = [frame.current, startAt && frame.current?.querySelector(startAt)];
    if (box && start instanceof HTMLElement) scrollTo(box, start.offsetTop - box.clientHeight / 2);
  }, [startAt]);
  useLayoutEffect(() => {
    const box = frame.current;
    noteScrolling(); // Its event may not have arrived yet.
    if (box && growing && !box.hasAttribute("data-scrolled")) scrollTo(box, box.scrollHeight);
  });

  return (
    <div
      ref={frame}
      class={`rx-scroller ${look}`}
      tabIndex={0}
      role="group"
      aria-label={label}
      onScroll={noteScrolling}
    >
      {children}
    </div>
  );
}
