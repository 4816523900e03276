/** Searches and edits the library of reflections that --recall uses, by asking the kernel. */

import type { Kernel } from "@jupyterlab/services";
import { useRef, useState } from "preact/hooks";
import * as v from "valibot";
import { Button } from "../../view/Controls";
import { byline } from "../../view/phrases";
import { Reflection } from "../../view/generated";

const Answer = v.object({
  data: v.object({
    "application/json": v.object({
      found: v.optional(v.array(Reflection)),
      error: v.optional(v.string(), ""),
    }),
  }),
});

type Connection = Kernel.IKernelConnection | null | undefined;

export function LibraryList({ kernel }: { kernel: () => Connection }) {
  const [found, setFound] = useState<Reflection[]>();
  const [notice, setNotice] = useState("");
  const [words, latestRequest] = [useRef(""), useRef(0)];

  /** Searches, after any change: `id` deletes and `id, text` edits. Returns whether it worked. */
  const ask = async (...change: string[]) => {
    const requestNumber = ++latestRequest.current;
    if (kernel()?.status === "busy") setNotice("Waiting for the kernel…");
    const answer = await request(kernel(), [words.current, ...change]);
    if (requestNumber === latestRequest.current || answer.error) {
      setNotice(answer.error);
      if (answer.found) setFound(answer.found);
    }
    return !answer.error;
  };

  return (
    <section class="rx-view rx-steering" aria-label="Library">
      <details onToggle={(event) => void (event.currentTarget.open && ask())}>
        <summary>Library: what --recall draws on</summary>
        <input
          type="search"
          aria-label="Search the library"
          placeholder="Search"
          onInput={(event) => {
            words.current = event.currentTarget.value;
            void ask();
          }}
        />
        <div aria-live="polite" class="rx-quiet">
          {notice || (found?.length === 0 && "No reflections.")}
        </div>
        {found?.map((entry, place) => (
          <Entry key={entry.id} entry={entry} place={place} ask={ask} />
        ))}
      </details>
    </section>
  );
}

function Entry(props: {
  entry: Reflection;
  place: number;
  ask: (...change: string[]) => Promise<boolean>;
}) {
  const { entry, place, ask } = props;
  const [draft, setDraft] = useState<string>();
  const [isConfirming, setConfirming] = useState(false);
  const save = async (text: string) => {
    if (await ask(entry.id, text)) setDraft((now) => (now === text ? undefined : now));
  };
  return (
    <div class="rx-entry">
      <textarea
        aria-label={`Library entry ${place + 1}`}
        value={draft ?? entry.text}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onBlur={() => void (draft !== undefined && save(draft))}
      />
      <div class="rx-row">
        <span class="rx-quiet">
          {draft === undefined ? byline(entry) : "Saved when you leave the box"}
        </span>
        <Button
          className="rx-link"
          ignoreDoubleClick
          onPress={() => (isConfirming ? void ask(entry.id) : setConfirming(true))}
        >
          {isConfirming ? "delete for good" : "delete"}
        </Button>
      </div>
    </div>
  );
}

async function request(kernel: Connection, texts: string[]) {
  if (!kernel) return { error: "Start this notebook's kernel to see its library." };
  // A JSON string is a Python literal too.
  const given = texts.map((text) => JSON.stringify(text)).join(", ");
  const answer = `__import__("reflexnb.notebook.library_desk", fromlist=["_"]).answer(${given})`;
  const asking = kernel.requestExecute({ code: "", silent: true, user_expressions: { answer } });
  const content = (await asking.done.catch(() => undefined))?.content;
  const result = content?.status === "ok" ? content.user_expressions.answer : undefined;
  if (v.is(Answer, result)) return v.parse(Answer, result).data["application/json"];
  return { error: "The kernel did not answer. Check that it has reflexnb, and try again." };
}
