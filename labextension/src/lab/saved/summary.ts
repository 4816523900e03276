/** What the side panel needs to list a run: its state, its parent and its model calls. */

import type { Usage } from "../../view/generated";
import { RunState } from "../../view/state";

export class Summary {
  readonly run = new RunState();
  parent: string | null = null;
  /** A fork copies its parent's events, so a call that they share has one fingerprint. */
  readonly calls: { fingerprint: string; usage: Usage }[] = [];
  private askedAt = 0;

  addEvents(events: readonly unknown[]): this {
    for (const data of events) {
      const { id, start } = this.run;
      const event = this.run.apply(data);
      if (event?.type === "run_started") {
        this.parent = event.parent;
      } else if (event?.type === "went_live" && event.id !== id) {
        this.parent = id;
      } else if (event?.type === "model_asked") {
        this.askedAt = event.at;
      } else if (event?.type === "model_replied") {
        const fingerprint = JSON.stringify([
          start?.key,
          this.askedAt,
          event.at,
          event.role,
          event.reply,
        ]);
        this.calls.push({ fingerprint, usage: event.reply.usage });
      } else if (event?.type === "ablated") {
        this.calls.push({ fingerprint: JSON.stringify([start?.key, event]), usage: event.usage });
      }
    }
    return this;
  }
}
