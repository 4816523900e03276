/** Joins the view to a kernel through anywidget. */

import type { RenderProps } from "@anywidget/types";
import { render } from "preact";
import type { RunEvent, Send } from "./events";
import { RunView } from "./RunView";
import { RunState } from "./state";
import { Typing } from "./typing";

interface Update {
  /** The place of the first of these events among all of the run's. */
  first: number;
  events: RunEvent[];
}

function mount({ model, el }: RenderProps): () => void {
  // Only custom messages reach a kernel that is busy; synced state would wait for the cell to end.
  const send: Send = (command) => model.send(command);
  const run = new RunState();
  const typing = new Typing(send);
  let seen = 0;

  const redraw = () => {
    if (run.plan) render(<RunView {...{ run, plan: run.plan, typing, send, redraw }} />, el);
  };
  const receive = ({ first, events }: Update) => {
    if (first > seen) return; // The answer to our hello, with everything, is still on its way.
    for (const event of events.slice(seen - first)) {
      run.apply(event);
      if (event.type === "resumed") typing.settle();
    }
    seen = Math.max(seen, first + events.length);
    redraw();
  };

  model.on("msg:custom", receive);
  send({ type: "hello" });
  return () => {
    model.off("msg:custom", receive);
    render(null, el);
  };
}

export default { render: mount };
