import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Reflection, Send } from "./events";
import { byline } from "./phrases";
import type { RunState } from "./state";
import { isTestId, newId, type Typing } from "./typing";

interface Props {
  run: RunState;
  typing: Typing;
  send: Send;
  redraw: () => void;
}

export function MemoryPanel({ run, typing, send, redraw }: Props) {
  const [added, setAdded] = useState<string>();
  const boxes = boxesOf(run, typing);
  const offer = run.pause?.offer;

  const add = () => {
    const id = newId();
    typing.texts.set(id, "");
    send({ type: "pause" });
    setAdded(id);
  };
  const remove = (id: string) => {
    typing.texts.delete(id);
    send({ type: "delete", id });
    redraw();
  };
  const takeOffer = () => {
    for (const { id } of boxes) if (!offer?.some((entry) => entry.id === id)) remove(id);
    for (const { id, text } of offer ?? []) typing.type(id, text);
    redraw();
  };

  return (
    <section class="rx-panel" aria-label="Memory">
      <div class="rx-heading">Memory: what trial {run.trials.length + 1} will read</div>
      {!boxes.length && (
        <div class="rx-quiet">Nothing yet. Reflections on failed trials land here.</div>
      )}
      {boxes.map((box, place) => (
        <Box
          key={box.id}
          box={box}
          number={place + 1}
          isNew={box.id === added}
          onType={(text) => {
            typing.type(box.id, text);
            redraw();
          }}
          onPin={() => {
            typing.texts.delete(box.id);
            send({ type: "pin", id: box.id, pinned: !box.pinned });
          }}
          onDelete={() => remove(box.id)}
        />
      ))}
      <button class="rx-button" onClick={add}>
        Add reflection
      </button>
      {offer && (
        <div class="rx-offer">
          <b>The recorded run went on with this edit</b>
          {offer.map(({ text }) => (
            <div class="rx-prose">• {text}</div>
          ))}
          {!offer.length && <div>(an empty memory)</div>}
          <div class="rx-quiet">Left as they are, the boxes above take it when you resume.</div>
          <button class="rx-button" onClick={takeOffer}>
            Use this edit
          </button>{" "}
          <button class="rx-button" onClick={() => typing.resume(run.pause?.number ?? null, true)}>
            Go live without it
          </button>
        </div>
      )}
      {run.history.length > 0 && (
        <details>
          <summary>History</summary>
          {run.history.map((entry) => (
            <div class="rx-prose">
              <span class="rx-quiet">{byline(entry)}:</span> {entry.text}
            </div>
          ))}
        </details>
      )}
    </section>
  );
}

/** Memory as it will be once the typing is taken in. */
function boxesOf(run: RunState, typing: Typing): Reflection[] {
  const boxes = new Map(run.memory.map((entry) => [entry.id, entry]));
  for (const [id, text] of new Map([...run.drafts, ...typing.texts])) {
    const old = boxes.get(id);
    if (old?.text !== text && !isTestId(id)) {
      boxes.set(id, { id, text, author: "person", pinned: true, trial: old?.trial ?? null });
    }
  }
  return [...boxes.values()];
}

function Box(props: {
  box: Reflection;
  number: number;
  isNew: boolean;
  onType: (text: string) => void;
  onPin: () => void;
  onDelete: () => void;
}) {
  const { box, number, isNew } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (isNew) area.current?.focus();
  }, [isNew]);
  return (
    <div class="rx-box">
      <div class="rx-row">
        <span>
          <b>{number}</b> <span class="rx-quiet">{byline(box)}</span>
        </span>
        <span>
          <button class="rx-link" aria-pressed={box.pinned} onClick={props.onPin}>
            {box.pinned ? "pinned" : "pin"}
          </button>
          <button class="rx-link" onClick={props.onDelete}>
            delete
          </button>
        </span>
      </div>
      <textarea
        ref={area}
        aria-label={`Reflection ${number}`}
        rows={3}
        value={box.text}
        onInput={(event) => props.onType(event.currentTarget.value)}
      />
    </div>
  );
}
