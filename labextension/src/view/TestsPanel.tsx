/** The tests that the model wrote. One that the person edits or adds becomes theirs. */

import { unfenced } from "./Attempt";
import type { RunState } from "./state";
import { isTestId, newId, type Typing } from "./typing";

export function TestsPanel(props: { run: RunState; typing: Typing; redraw: () => void }) {
  const { run, typing, redraw } = props;
  const tests = new Map(run.tests?.map((test) => [test.id, test]));
  for (const [id, source] of new Map([...run.drafts, ...typing.texts])) {
    if (isTestId(id) && tests.get(id)?.source !== source) {
      tests.set(id, { id, source, author: "person" });
    }
  }
  const type = (id: string, source: string) => {
    typing.type(id, source);
    redraw();
  };

  return (
    <section class="rx-panel" aria-label="Tests">
      <div class="rx-heading">Tests</div>
      {!run.tests && <pre class="rx-code">{unfenced(run.testsSoFar)}</pre>}
      {[...tests.values()].map(({ id, source, author }, place) => (
        <div key={id}>
          <div class="rx-row">
            <span class="rx-quiet">
              {!source ? "dropped" : author === "model" ? "model-written" : "yours"}
            </span>
            <button class="rx-link" disabled={!source} onClick={() => type(id, "")}>
              drop
            </button>
          </div>
          <textarea
            class="rx-test"
            aria-label={`Test ${place + 1}`}
            rows={1}
            spellcheck={false}
            value={source}
            onInput={(event) => type(id, event.currentTarget.value)}
          />
        </div>
      ))}
      {run.tests && (
        <button class="rx-button" onClick={() => type(`test-${newId()}`, "assert ")}>
          Add test
        </button>
      )}
    </section>
  );
}
