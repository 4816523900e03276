/** The person's edits to memory and tests. An update from the kernel never overwrites typing. */

import type { Send } from "./commands";
import type { RunEvent } from "./events";
import type { Reflection, WrittenTest } from "./generated";
import { isSameReflection, isTestId, type RunState } from "./state";

export const newId = () => Math.random().toString(16).slice(2, 10);

export class Editor {
  /** Typing that the kernel has not yet confirmed. */
  private readonly unconfirmed = new Map<string, string>();
  private readonly typedSinceResume = new Set<string>();
  /** In a tree search, the parent that the person chose for the next trial. */
  private chosenParent?: number;
  private undoStack: Reflection[][] = [];
  /** The id of the text box last typed in. Consecutive keystrokes in it are one undo step. */
  private typingIn?: string;

  constructor(
    private readonly run: RunState,
    readonly send: Send,
    private readonly redraw: () => void,
  ) {}

  /** The entries of memory, with the person's drafts applied. */
  get boxes(): Reflection[] {
    const boxes = new Map(this.run.memory.map((entry) => [entry.id, entry]));
    for (const [id, text] of this.drafts) {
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
    for (const [id, source] of this.drafts) {
      if (isTestId(id) && tests.get(id)?.source !== source) {
        tests.set(id, { id, source, author: "person" });
      }
    }
    return [...tests.values()];
  }

  get canUndo(): boolean {
    return this.undoStack.length > 0;
  }

  /** At a pause in a tree search, the number of the next trial's parent. 0 means a fresh start. */
  get parent(): number | undefined {
    const proposed = this.run.pause?.parent ?? undefined;
    return proposed === undefined ? undefined : (this.chosenParent ?? proposed);
  }

  chooseParent(parent: number): void {
    this.chosenParent = parent;
    this.redraw();
  }

  /** Sends each keystroke to the kernel at once, so that an interrupt cannot lose any text. */
  type(id: string, text: string): void {
    if (id !== this.typingIn && !isTestId(id)) this.undoStack.push(this.boxes);
    this.typingIn = id;
    this.unconfirmed.set(id, text);
    this.typedSinceResume.add(id);
    this.send({ type: "write", id, text });
    this.redraw();
  }

  /** Replaces memory with these entries. Move, pin, delete and restore all use this. */
  arrange(entries: Reflection[]): void {
    this.undoStack.push(this.boxes);
    this.setMemory(entries);
  }

  /** Restores a reflection, or an earlier wording of one. It is pinned so that it stays. */
  restore(entry: Reflection): void {
    const [boxes, pinned] = [this.boxes, { ...entry, pinned: true }];
    const isThere = boxes.some((box) => box.id === entry.id);
    this.arrange(
      isThere ? boxes.map((box) => (box.id === entry.id ? pinned : box)) : [...boxes, pinned],
    );
  }

  undo(): void {
    const earlier = this.undoStack.pop();
    if (earlier) this.setMemory(earlier);
  }

  reflectAgain(pause: number): void {
    this.undoStack.push(this.boxes);
    this.typingIn = undefined;
    this.send({ type: "reflect_again", pause });
  }

  resume(how: "resume" | "step" | "live"): void {
    const pause = this.run.pause?.number ?? null;
    this.typedSinceResume.clear();
    const type = how === "step" ? "step" : "resume";
    this.send({ type, pause, live: how === "live", parent: this.parent });
  }

  /** Call after `run.apply`. `reflected` is the newest trial's reflection before this event. */
  handleEvent(event: RunEvent, reflected?: Reflection): void {
    if (event.type === "resumed") {
      for (const id of this.unconfirmed.keys())
        if (!this.typedSinceResume.has(id)) this.unconfirmed.delete(id);
    } else if (event.type === "typed" && this.unconfirmed.get(event.id) === event.text) {
      if (event.text) this.unconfirmed.delete(event.id); // Other views may now edit it too.
    } else if (event.type === "trial_started") {
      this.undoStack = [];
      this.typingIn = this.chosenParent = undefined;
    } else if (event.type === "reflected" && !reflected) {
      // Undo reverts the person's edits only, so it must keep the model's new reflection.
      const arrived = event.memory.filter((entry) => isSameReflection(entry, event.reflection));
      this.undoStack = this.undoStack.map((earlier) => [...earlier, ...arrived]);
    }
  }

  private get drafts(): Map<string, string> {
    return new Map([...this.run.drafts, ...this.unconfirmed]);
  }

  private setMemory(wanted: Reflection[]): void {
    const entries = wanted.filter((entry) => entry.text.trim());
    const ids = this.boxes.map((box) => box.id);
    const dropped = ids.filter((id) => !entries.some((entry) => entry.id === id));
    this.send({ type: "arrange", entries, dropped });
    // Show it now, so that a quick second edit builds on it. The kernel's reply will replace it.
    this.run.memory = entries;
    for (const id of ids) {
      this.unconfirmed.delete(id);
      this.run.drafts.delete(id);
    }
    this.typingIn = undefined;
    this.redraw();
  }
}
