/** Searches and edits the library of reflections that --recall uses. */

import type { ISessionContext } from "@jupyterlab/apputils";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../view/Controls";
import type { Reflection } from "../../view/generated";
import { byline } from "../../view/phrases";
import { type Answer, askLibrary, type Change } from "./libraryRequest";

const PAGE = 50;
const MILLISECONDS_BEFORE_NOTICE = 500;

/** Searches, after making any change. Returns whether it worked. */
type Ask = (change?: Change) => Promise<boolean>;

export function LibraryList({ context }: { context: ISessionContext }) {
  const [{ found, total = 0 }, setListing] = useState<Answer>({});
  const [notice, setNotice] = useState("");
  const search = useRef({ words: "", most: PAGE });
  const latestRequest = useRef(0);
  const details = useRef<HTMLDetailsElement>(null);

  const ask: Ask = async (change) => {
    const requestNumber = ++latestRequest.current;
    const slow = setTimeout(() => setNotice("Waiting for the kernel…"), MILLISECONDS_BEFORE_NOTICE);
    const answer = await askLibrary(context.session?.kernel, { ...search.current, ...change });
    clearTimeout(slow);
    if (requestNumber === latestRequest.current || answer.error) {
      setNotice(answer.error ?? "");
      if (answer.found) setListing(answer);
    }
    return !answer.error;
  };
  const show = (words: string, most: number) => {
    search.current = { words, most };
    void ask();
  };
  // It can be opened before the kernel is connected, as just after a reload.
  useLayoutEffect(() => {
    const refresh = () => void (details.current?.open && ask());
    context.kernelChanged.connect(refresh);
    return () => void context.kernelChanged.disconnect(refresh);
  });

  return (
    <section class="rx-view rx-steering" aria-label="Library">
      <details ref={details} onToggle={(event) => void (event.currentTarget.open && ask())}>
        <summary>Library: what --recall draws on</summary>
        <input
          type="search"
          aria-label="Search the library"
          placeholder="Search"
          onInput={(event) => show(event.currentTarget.value, PAGE)}
        />
        <div aria-live="polite" class="rx-quiet">
          {notice || (found && counted(found.length, total))}
        </div>
        {found?.map((entry, place) => (
          <Entry key={entry.id} entry={entry} place={place} ask={ask} />
        ))}
        {found && found.length < total && (
          <Button onPress={() => show(search.current.words, found.length + PAGE)}>Show more</Button>
        )}
      </details>
    </section>
  );
}

function counted(shown: number, total: number): string {
  const all = `${total.toLocaleString("en")} reflection${total === 1 ? "" : "s"}.`;
  if (shown < total) return `The newest ${shown} of ${all}`;
  return total ? all : "No reflections.";
}

function Entry({ entry, place, ask }: { entry: Reflection; place: number; ask: Ask }) {
  const [draft, setDraft, draftNow] = useDraft(entry);
  const [isConfirming, setConfirming] = useState(false);
  const save = async () => {
    const text = draftNow();
    if (text === undefined) return;
    if ((await ask({ id: entry.id, text })) && draftNow() === text) setDraft(undefined);
  };
  const remove = async () => {
    if (await ask({ id: entry.id })) setDraft(undefined);
  };
  return (
    <div class="rx-entry">
      <textarea
        aria-label={`Library entry ${place + 1}`}
        value={draft ?? entry.text}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onBlur={() => void save()}
      />
      <div class="rx-row">
        <span class="rx-quiet">{draft === undefined ? byline(entry) : "Not saved yet"}</span>
        {draft !== undefined && (
          <Button className="rx-link" onPress={() => void save()}>
            save
          </Button>
        )}
        <Button
          className="rx-link"
          ignoreDoubleClick
          onPress={() => (isConfirming ? void remove() : setConfirming(true))}
        >
          {isConfirming ? "delete for good" : "delete"}
        </Button>
      </div>
    </div>
  );
}

/** Typing that the kernel has not yet stored. The browser keeps it, so it survives a reload. */
function useDraft(entry: Reflection) {
  const key = `reflexnb:library-draft:${entry.id}`;
  const [draft, setShown] = useState(() => {
    if (localStorage.getItem(key) === entry.text) localStorage.removeItem(key); // It was saved.
    return localStorage.getItem(key) ?? undefined;
  });
  const latest = useRef(draft);
  const setDraft = (text: string | undefined) => {
    latest.current = text;
    setShown(text);
    if (text === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
  };
  return [draft, setDraft, () => latest.current] as const;
}
