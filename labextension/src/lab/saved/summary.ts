/** What a list needs to know of a run, read from its events. */

import * as v from "valibot";
import type { Usage } from "../../view/records";
import { RunState } from "../../view/state";

const Start = v.object({
  key: v.fallback(v.string(), ""),
  parent: v.fallback(v.nullable(v.string()), null),
  plan: v.fallback(v.object({ task: v.object({ check_script: v.string() }) }), {
    task: { check_script: "" },
  }),
});

export class Summary {
  readonly run = new RunState();
  parent: string | null = null;
  checkScript = "";
  /** A fork begins with a copy of its parent's events, so a shared call has the same mark in both. */
  readonly calls: { mark: string; usage: Usage }[] = [];
  private key = "";
  private askedAt = 0;

  take(events: readonly unknown[]): this {
    for (const data of events) {
      const { id } = this.run;
      const event = this.run.apply(data);
      if (event?.type === "run_started") {
        const start = v.parse(Start, data);
        [this.key, this.parent] = [start.key, start.parent];
        this.checkScript = start.plan.task.check_script;
      } else if (event?.type === "went_live" && event.id !== id) {
        this.parent = id;
      } else if (event?.type === "model_asked") {
        this.askedAt = event.at;
      } else if (event?.type === "model_replied") {
        const mark = JSON.stringify([this.key, this.askedAt, event.at, event.role, event.reply]);
        this.calls.push({ mark, usage: event.reply.usage });
      } else if (event?.type === "ablated") {
        this.calls.push({ mark: JSON.stringify([this.key, event]), usage: event.usage });
      }
    }
    return this;
  }
}
