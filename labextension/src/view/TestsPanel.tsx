/** The tests that the model wrote. One that the person edits or adds becomes theirs. */

import { withoutFence } from "./Attempt";
import { Code } from "./Code";
import { Button } from "./Controls";
import { type Editor, newId } from "./editor";
import type { RunState } from "./state";

export function TestsPanel(props: { run: RunState; editor: Editor; language?: string }) {
  const { run, editor, language } = props;
  const opening = language === "rust" ? "assert!(" : "assert ";
  return (
    <section class="rx-panel" aria-label="Tests">
      <b>Tests</b>
      {!run.tests && <Code text={withoutFence(run.testsSoFar)} language={language} />}
      {editor.tests.map(({ id, source, author }, place) => (
        <div key={id}>
          <div class="rx-row">
            <span class="rx-quiet">
              {!source ? "dropped" : author === "model" ? "model-written" : "yours"}
            </span>
            <Button className="rx-link" disabled={!source} onPress={() => editor.type(id, "")}>
              drop
            </Button>
          </div>
          <textarea
            class="rx-test"
            aria-label={`Test ${place + 1}`}
            rows={1}
            spellcheck={false}
            value={source}
            onInput={(event) => editor.type(id, event.currentTarget.value)}
          />
        </div>
      ))}
      {run.tests && (
        <div>
          <Button onPress={() => editor.type(`test-${newId()}`, opening)}>Add test</Button>
        </div>
      )}
    </section>
  );
}
