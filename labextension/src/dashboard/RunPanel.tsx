/** The run that a cell of the grid has opened and, between rounds, the editor of its memory. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Mounted, mountRun } from "../view/mount";
import type { Entry, OpenRun, Send } from "./messages";

export function RunPanel(props: { run: OpenRun; name: string; send: Send; close: () => void }) {
  const { run, name, send, close } = props;
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<Mounted>(undefined);
  useLayoutEffect(() => {
    if (frame.current) view.current = mountRun(frame.current, {});
    return () => view.current?.close();
  }, []);
  useLayoutEffect(() => view.current?.take(run.events, 0), [run]);

  const write = (entry: Entry) => send({ type: "write", place: run.place, ...entry });
  return (
    <section aria-label={name}>
      <div class="rx-view rx-opened">
        <div class="rx-row">
          <b>{`Task ${name}`}</b>
          <button type="button" class="rx-link" onClick={close}>
            Close
          </button>
        </div>
        {run.error && (
          <div class="rx-notice" data-tone="error">
            {run.error}
          </div>
        )}
        {run.memory && <MemoryEditor first={run.memory} write={write} />}
      </div>
      <div ref={frame} class={run.memory ? "rx-being-edited" : undefined} />
    </section>
  );
}

function MemoryEditor({ first, write }: { first: Entry[]; write: (entry: Entry) => void }) {
  const [entries, setEntries] = useState(first);
  const boxes = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (entries.length > first.length)
      [...(boxes.current?.querySelectorAll("textarea") ?? [])].at(-1)?.focus();
  }, [entries.length]);

  const type = (id: string, text: string) => {
    setEntries((before) => before.map((each) => (each.id === id ? { id, text } : each)));
    write({ id, text });
  };
  const add = () => {
    const id = Math.random().toString(16).slice(2, 10);
    setEntries((before) => [...before, { id, text: "" }]);
  };
  return (
    <div ref={boxes} class="rx-lessons" role="group" aria-label="Memory for the next trial">
      <span class="rx-quiet">Memory: what the next trial will read. An empty box is dropped.</span>
      {entries.map(({ id, text }, place) => (
        <textarea
          key={id}
          aria-label={`Reflection ${place + 1}`}
          value={text}
          onInput={(event) => type(id, event.currentTarget.value)}
        />
      ))}
      <button type="button" class="rx-button" onClick={add}>
        Add reflection
      </button>
    </div>
  );
}
