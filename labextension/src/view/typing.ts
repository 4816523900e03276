/** What the person has typed. It outranks whatever the kernel sends, so no update can undo it. */

import type { Send } from "./events";

/** Written tests and reflections are typed into the same kind of box. Their ids tell them apart. */
export const isTestId = (id: string) => id.startsWith("test-");

export const newId = () => Math.random().toString(16).slice(2, 10);

export class Typing {
  readonly texts = new Map<string, string>();
  private readonly sinceResume = new Set<string>();

  constructor(private readonly send: Send) {}

  /** Every key goes to the kernel at once, since an interrupt gives no warning. */
  type(id: string, text: string): void {
    this.texts.set(id, text);
    this.sinceResume.add(id);
    this.send({ type: "write", id, text });
  }

  resume(pause: number | null, live = false): void {
    this.sinceResume.clear();
    this.send({ type: "resume", pause, live });
  }

  /** The kernel has resumed, and its memory now holds all that was typed before that. */
  settle(): void {
    for (const id of this.texts.keys()) if (!this.sinceResume.has(id)) this.texts.delete(id);
  }
}
