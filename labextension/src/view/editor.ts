/** The person's edits. What they typed outranks what the kernel sends, so no update can undo it. */

import type { RunEvent, Send } from "./events";
import type { Reflection, WrittenTest } from "./records";
import { isSame, isTestId, type RunState } from "./state";

export const newId = () => Math.random().toString(16).slice(2, 10);

export class Editor {
  /** Typing that the kernel has not yet confirmed. */
  private readonly texts = new Map<string, string>();
  private readonly sinceResume = new Set<string>();
  /** In a tree search, the person's choice of what the next trial grows from. */
  private chosenParent?: number;
  private undoable: Reflection[][] = [];
  /** A run of keys in one box is undone as one. */
  private typingIn?: string;

  constructor(
    private readonly run: RunState,
    readonly send: Send,
    private readonly redraw: () => void,
  ) {}

  /** Memory as it will be once the typing is taken in. */
  get boxes(): Reflection[] {
    const boxes = new Map(this.run.memory.map((entry) => [entry.id, entry]));
    for (const [id, text] of this.typed) {
      if (boxes.get(id)?.text !== text && !isTestId(id)) {
        const trial = this.run.history.find((old) => old.id === id)?.trial ?? null;
        boxes.set(id, {
          id,
          text,
          author: "person",
          pinned: true,
          trial,
          source: "",
          example: false,
        });
      }
    }
    return [...boxes.values()];
  }

  get tests(): WrittenTest[] {
    const tests = new Map(this.run.tests?.map((test) => [test.id, test]));
    for (const [id, source] of this.typed) {
      if (isTestId(id) && tests.get(id)?.source !== source) {
        tests.set(id, { id, source, author: "person" });
      }
    }
    return [...tests.values()];
  }

  get canUndo(): boolean {
    return this.undoable.length > 0;
  }

  /** The number of the trial that the next will grow from, or 0 for none, if there is a choice. */
  get parent(): number | undefined {
    const proposed = this.run.pause?.parent ?? undefined;
    return proposed === undefined ? undefined : (this.chosenParent ?? proposed);
  }

  growFrom(parent: number): void {
    this.chosenParent = parent;
    this.redraw();
  }

  /** Every key goes to the kernel at once, since an interrupt gives no warning. */
  type(id: string, text: string): void {
    if (id !== this.typingIn && !isTestId(id)) this.undoable.push(this.boxes);
    this.typingIn = id;
    this.texts.set(id, text);
    this.sinceResume.add(id);
    this.send({ type: "write", id, text });
    this.redraw();
  }

  /** To move, pin, delete or restore is to say what memory is to be. */
  arrange(entries: Reflection[]): void {
    this.undoable.push(this.boxes);
    this.setMemory(entries);
  }

  /** Brings back a reflection, or an earlier wording of one. A pin keeps it in the window. */
  restore(entry: Reflection): void {
    const [boxes, pinned] = [this.boxes, { ...entry, pinned: true }];
    const isThere = boxes.some((box) => box.id === entry.id);
    this.arrange(
      isThere ? boxes.map((box) => (box.id === entry.id ? pinned : box)) : [...boxes, pinned],
    );
  }

  undo(): void {
    const earlier = this.undoable.pop();
    if (earlier) this.setMemory(earlier);
  }

  reflectAgain(pause: number): void {
    this.undoable.push(this.boxes);
    this.typingIn = undefined;
    this.send({ type: "reflect_again", pause });
  }

  resume(how: "resume" | "step" | "live"): void {
    const pause = this.run.pause?.number ?? null;
    this.sinceResume.clear();
    const type = how === "step" ? "step" : "resume";
    this.send({ type, pause, live: how === "live", parent: this.parent });
  }

  /** Call it after the run has taken in the event. `reflected` is its last trial's lesson before. */
  hear(event: RunEvent, reflected?: Reflection): void {
    if (event.type === "resumed") {
      for (const id of this.texts.keys()) if (!this.sinceResume.has(id)) this.texts.delete(id);
    } else if (event.type === "typed" && this.texts.get(event.id) === event.text) {
      if (event.text) this.texts.delete(event.id); // Another view may now change this box too.
    } else if (event.type === "trial_started") {
      this.undoable = [];
      this.typingIn = this.chosenParent = undefined;
    } else if (event.type === "reflected" && !reflected) {
      // Undo takes back the person's edits, and not a lesson that arrived among them.
      const arrived = event.memory.filter((entry) => isSame(entry, event.reflection));
      this.undoable = this.undoable.map((earlier) => [...earlier, ...arrived]);
    }
  }

  private get typed(): Map<string, string> {
    return new Map([...this.run.drafts, ...this.texts]);
  }

  private setMemory(wanted: Reflection[]): void {
    const entries = wanted.filter((entry) => entry.text.trim());
    const ids = this.boxes.map((box) => box.id);
    const dropped = ids.filter((id) => !entries.some((entry) => entry.id === id));
    this.send({ type: "arrange", entries, dropped });
    // Shown at once, so that a quick second edit builds on this one. The kernel has the last word.
    this.run.memory = entries;
    for (const id of ids) {
      this.texts.delete(id);
      this.run.drafts.delete(id);
    }
    this.typingIn = undefined;
    this.redraw();
  }
}
