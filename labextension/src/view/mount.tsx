/** The one way in to the view, for the widget, the saved-run renderer and the side panel alike. */

import { render } from "preact";
import type { RunEvent, Send } from "./events";
import { RunView } from "./RunView";
import { RunState } from "./state";
import { Typing } from "./typing";

/** What the place that shows a run can do for it. */
export interface Host {
  /** Reaches a running loop. Without it, the run can only be read. */
  send?: Send;
  /** Puts a cell into the notebook, without running it. Continue and Fork from here need it. */
  insertCell?: (source: string) => void;
  /** Show the controls and memory alone. */
  steeringOnly?: boolean;
  /** The events are a saved replay's. */
  replayed?: boolean;
}

export interface Mounted {
  /** `first` is the place of these events among all of the run's. Those already seen are skipped. */
  take(events: RunEvent[], first?: number): void;
  close(): void;
}

export function mountRun(element: HTMLElement, host: Host): Mounted {
  const send: Send = host.send ?? (() => undefined);
  const run = new RunState();
  const typing = new Typing(send);
  let seen = 0;

  const redraw = () => {
    if (run.plan) render(<RunView {...{ run, plan: run.plan, typing, send, redraw }} />, element);
  };
  return {
    take(events, first = seen) {
      if (first > seen) return; // The answer to our hello, with everything, is still on its way.
      for (const event of events.slice(seen - first)) {
        run.apply(event);
        if (event.type === "resumed") typing.settle();
      }
      seen = Math.max(seen, first + events.length);
      redraw();
    },
    close: () => render(null, element),
  };
}
