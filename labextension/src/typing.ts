/** What the person has typed. It outranks whatever the kernel sends, so no update can undo it. */

import type { Send } from "./events";

const SEND_EVERY_MS = 1000;

export class Typing {
  readonly texts = new Map<string, string>();
  private readonly unsent = new Set<string>();
  private timer?: number;

  constructor(private readonly send: Send) {}

  /** The first key goes at once, since it is what holds the next trial. */
  type(id: string, text: string): void {
    this.texts.set(id, text);
    this.unsent.add(id);
    if (this.timer === undefined) this.flushAndWait();
  }

  flush(): void {
    for (const id of this.unsent) this.send({ type: "write", id, text: this.texts.get(id) ?? "" });
    this.unsent.clear();
  }

  forget(id: string): void {
    this.texts.delete(id);
    this.unsent.delete(id);
  }

  /** The kernel has taken in all that was sent. */
  settle(): void {
    for (const id of this.texts.keys()) if (!this.unsent.has(id)) this.texts.delete(id);
    window.clearTimeout(this.timer);
    this.timer = undefined;
    if (this.unsent.size) this.flushAndWait();
  }

  private flushAndWait(): void {
    this.flush();
    this.timer = window.setTimeout(() => {
      this.timer = undefined;
      if (this.unsent.size) this.flushAndWait();
    }, SEND_EVERY_MS);
  }
}
