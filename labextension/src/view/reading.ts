/** Which trials the reader is looking at. */

import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import type { RunState } from "./state";
import type { Trial } from "./trial";

export interface Reading {
  shown?: Trial;
  /** The trial that stands beside it. */
  other?: Trial;
  show: (trial: Trial) => void;
  compare: (trial?: Trial) => void;
  area: RefObject<HTMLDivElement | null>;
}

/** The view follows the newest trial, until the reader chooses another or is busy with this one. */
export function useReading(run: RunState): Reading {
  const area = useRef<HTMLDivElement>(null);
  const place = useRef<{ shown?: Trial; stays: boolean }>({ stays: false }).current;
  const [{ other }, setOther] = useState<{ other?: Trial }>({});
  const followed = (run.end && run.best) ?? run.trials.at(-1);

  if (!place.stays && followed !== place.shown) {
    place.stays = Boolean(place.shown && (other ?? isInUse(area.current)));
    if (!place.stays) place.shown = followed;
  }
  return {
    shown: place.shown,
    other,
    area,
    show(trial) {
      setOther({ other: trial === other ? place.shown : other });
      Object.assign(place, { shown: trial, stays: trial !== followed });
    },
    compare: (trial) => setOther({ other: trial }),
  };
}

function isInUse(area: HTMLElement | null): boolean {
  const selection = getSelection();
  const selected = selection && !selection.isCollapsed && area?.contains(selection.anchorNode);
  return Boolean(selected) || Boolean(area?.querySelector("[data-scrolled]"));
}
