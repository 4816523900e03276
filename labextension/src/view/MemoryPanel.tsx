import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./Controls";
import { type Editor, newId } from "./editor";
import { MemoryEntry } from "./MemoryEntry";
import { byline } from "./phrases";
import type { Reflection } from "./records";
import { isSame, type RunState } from "./state";
import { Prose } from "./Text";

export function MemoryPanel({ run, editor }: { run: RunState; editor?: Editor }) {
  const panel = useRef<HTMLElement>(null);
  const wantsFocus = useRef<() => Element | null | undefined>(undefined);
  const boxes = editor?.boxes ?? run.memory;
  const gone = run.history.filter((old) => !boxes.some((box) => isSame(box, old)));
  const { pause, plan } = run;
  const asItStands = run.end ? "Memory at the end" : "Memory so far";
  const canAskAgain =
    run.isFreeToWork &&
    !pause?.question &&
    run.trials.at(-1)?.reflection &&
    plan?.strategy !== "self-refine";

  // An element that moves or goes loses the focus, which would strand someone on a keyboard.
  useLayoutEffect(() => {
    const wanted = wantsFocus.current?.();
    wantsFocus.current = undefined;
    if (wanted instanceof HTMLElement) wanted.focus({ preventScroll: true });
  });
  const keepingFocus = (edit: () => void) => {
    const focused = document.activeElement;
    wantsFocus.current = () =>
      focused?.isConnected ? focused : panel.current?.querySelector(".rx-tools button");
    edit();
  };
  const add = () => {
    wantsFocus.current = () => [...(panel.current?.querySelectorAll("textarea") ?? [])].at(-1);
    editor?.type(newId(), "");
  };

  return (
    <section ref={panel} class="rx-panel" aria-label="Memory">
      <b>{editor ? `Memory: what trial ${run.trials.length + 1} will read` : asItStands}</b>
      {!boxes.length && (
        <div class="rx-quiet">
          {editor ? "Nothing yet. Reflections on failed trials land here." : "Empty."}
        </div>
      )}
      {boxes.map((box, place) => (
        <MemoryEntry key={box.id} {...{ run, editor, box, place, keepingFocus }} />
      ))}
      {editor && (
        <div class="rx-cluster rx-tools">
          <Button onPress={add}>Add reflection</Button>
          <Button
            title="Ask the reflector for another lesson from the last trial"
            off={!canAskAgain}
            once
            onPress={() => pause && editor.reflectAgain(pause.number)}
          >
            Reflect again
          </Button>
          <Button off={!editor.canUndo} onPress={() => editor.undo()}>
            Undo
          </Button>
        </div>
      )}
      {editor && pause?.offer && <Offer offer={pause.offer} editor={editor} />}
      {gone.length > 0 && (
        <details>
          <summary>History: {gone.length} no longer in memory</summary>
          {gone.map((entry) => (
            <div class="rx-entry" role="group" aria-label={`Earlier: ${byline(entry)}`}>
              <div class="rx-row">
                <span class="rx-quiet">{byline(entry)}</span>
                {editor && (
                  <Button look="rx-link" onPress={() => keepingFocus(() => editor.restore(entry))}>
                    restore
                  </Button>
                )}
              </div>
              <Prose text={entry.text} />
            </div>
          ))}
        </details>
      )}
    </section>
  );
}

function Offer({ offer, editor }: { offer: Reflection[]; editor: Editor }) {
  const edit = offer.some((entry) => entry.example) ? "example edit" : "edit";
  return (
    <div class="rx-offer">
      <b>The recorded run went on with this {edit}</b>
      {offer.map(({ text }) => (
        <Prose text={`• ${text}`} />
      ))}
      {!offer.length && <div>(an empty memory)</div>}
      <div class="rx-quiet">Left as they are, the boxes above take it when you resume.</div>
      <div class="rx-cluster">
        <Button onPress={() => editor.arrange(offer)}>Use this edit</Button>
        <Button onPress={() => editor.resume("live")}>Go live without it</Button>
      </div>
    </div>
  );
}
