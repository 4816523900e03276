/** The one way in to the view, for the widget, the saved-run renderer and the side panel alike. */

import { render } from "preact";
import { Editor } from "./editor";
import type { Send } from "./events";
import { RunView } from "./RunView";
import { RunState } from "./state";

/** What the place that shows a run can do for it. */
export interface Host {
  /** Reaches a running loop. Without it, the run can only be read. */
  send?: Send;
  /** More events may come, though the run cannot be steered. */
  follows?: boolean;
  /** Puts a cell into the notebook, without running it. Continue and Fork from here need it. */
  insertCell?: (source: string) => void;
  /** Show the controls and memory alone. */
  steeringOnly?: boolean;
  /** The events are a saved replay's. */
  replayed?: boolean;
}

export interface Mounted {
  /** `first` is the place of these events among all of the run's. Those already seen are skipped. */
  take(events: readonly unknown[], first?: number): void;
  close(): void;
}

export function mountRun(element: HTMLElement, host: Host): Mounted {
  const run = new RunState();
  const editor = host.send && new Editor(run, host.send, redraw);
  let seen = 0;

  function redraw() {
    const { plan } = run;
    const view = plan && <RunView {...{ run, plan, host }} editor={run.end ? undefined : editor} />;
    render(view ?? (seen > 0 && "This run cannot be shown: its first event is damaged."), element);
  }
  return {
    take(events, first = seen) {
      if (first > seen) return; // The answer to our hello, with everything, is still on its way.
      for (const data of events.slice(seen - first)) {
        const reflected = run.trials.at(-1)?.reflection;
        const event = run.apply(data);
        if (event) editor?.hear(event, reflected);
      }
      seen = Math.max(seen, first + events.length);
      redraw();
    },
    close: () => render(null, element),
  };
}
