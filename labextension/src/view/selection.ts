/** Which trial the view shows, and which trial it is compared with. */

import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import type { RunState } from "./state";
import type { Trial } from "./trial";

export interface TrialSelection {
  shown?: Trial;
  /** The trial shown beside it for comparison. */
  compared?: Trial;
  show: (trial: Trial) => void;
  compare: (trial?: Trial) => void;
  area: RefObject<HTMLDivElement | null>;
}

/** Follows the newest trial, unless the reader picks one, scrolls in it or selects its text. */
export function useTrialSelection(run: RunState): TrialSelection {
  const area = useRef<HTMLDivElement>(null);
  const current = useRef<{ shown?: Trial; isFixed: boolean }>({ isFixed: false }).current;
  const [{ compared }, setCompared] = useState<{ compared?: Trial }>({});
  const followed = (run.end && run.best) ?? run.trials.at(-1);

  if (!current.isFixed && followed !== current.shown) {
    current.isFixed = Boolean(current.shown && (compared ?? isInUse(area.current)));
    if (!current.isFixed) current.shown = followed;
  }
  return {
    shown: current.shown,
    compared,
    area,
    show(trial) {
      setCompared({ compared: trial === compared ? current.shown : compared });
      current.shown = trial;
      current.isFixed = trial !== followed;
    },
    compare: (trial) => setCompared({ compared: trial }),
  };
}

function isInUse(area: HTMLElement | null): boolean {
  const selection = getSelection();
  const selected = selection && !selection.isCollapsed && area?.contains(selection.anchorNode);
  return Boolean(selected) || Boolean(area?.querySelector("[data-scrolled]"));
}
