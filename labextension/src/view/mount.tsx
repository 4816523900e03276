/** The view's entry point. The widgets, the saved-run renderer and the side panel all use it. */

import { render } from "preact";
import { Editor } from "./editor";
import type { Host } from "./props";
import { RunView } from "./RunView";
import { RunState } from "./state";

export interface MountedRun {
  /** `first` is the index of `events[0]` in the whole run. Events seen before are skipped. */
  addEvents(events: readonly unknown[], first?: number): void;
  close(): void;
}

export function mountRun(element: HTMLElement, host: Host): MountedRun {
  const run = new RunState();
  const editor = host.send && new Editor(run, host.send, redraw);
  let seen = 0;

  function redraw() {
    const { plan } = run;
    const view = plan && <RunView {...{ run, plan, host }} editor={run.end ? undefined : editor} />;
    render(view ?? (seen > 0 && "This run cannot be shown: its first event is damaged."), element);
  }
  return {
    addEvents(events, first = seen) {
      if (first > seen) return; // There is a gap. The kernel's reply to "hello" will fill it.
      for (const data of events.slice(seen - first)) {
        const reflected = run.trials.at(-1)?.reflection;
        const event = run.apply(data);
        if (event) editor?.handleEvent(event, reflected);
      }
      seen = Math.max(seen, first + events.length);
      redraw();
    },
    close: () => render(null, element),
  };
}
