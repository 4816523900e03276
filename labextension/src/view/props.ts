/** What the view's components are given. */

import type { Send } from "./commands";
import type { Editor } from "./editor";
import type { Plan } from "./generated";
import type { RunState } from "./state";

/**
 * What the surrounding page offers the view: a widget, a saved output, the side panel and so on.
 */
export interface Host {
  /** Sends a command to the running loop. Without it, the view is read-only. */
  send?: Send;
  /** The run is still going, although this view cannot steer it. */
  follows?: boolean;
  /** Inserts a notebook cell without running it. "Continue" and "Fork from here" need this. */
  insertCell?: (source: string) => void;
  /** Show only the controls and memory, not the trials. */
  steeringOnly?: boolean;
  /** The output was saved from a replay, so no model was called. */
  replayed?: boolean;
}

export interface RunProps {
  run: RunState;
  plan: Plan;
  host: Host;
  /** Set only while the run is going and this view can send commands to it. */
  editor?: Editor;
}
