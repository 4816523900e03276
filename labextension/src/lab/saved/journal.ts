/** Reads a journal's lines, as reflexnb/journal/lines.py does. */

import * as v from "valibot";
import { type Recording, requireKnownFormat, Unreadable } from "./recording";

const Event = v.looseObject({ type: v.string() });

/** An incomplete last line, as a crash leaves, is ignored. Any other damage is an error. */
export function readJournal(text: string): Recording {
  const lines = text.replaceAll("⟦⟧", "⟦").split("\n");
  const events: unknown[] = [];
  for (const [index, line] of lines.entries()) {
    if (!line.trim()) continue;
    const event = parsed(line);
    if (!event && index === lines.length - 1) break;
    if (!events.length) {
      if (event?.type !== "run_started") {
        throw new Unreadable("This is not a reflexnb journal. Choose another viewer in Open With.");
      }
      requireKnownFormat(event);
    }
    if (!event) {
      throw new Unreadable(
        `This journal is damaged at line ${index + 1}. Restore it, or see it in Open With ▸ Editor.`,
      );
    }
    events.push(event);
  }
  if (!events.length) throw new Unreadable("This file holds no run.");
  return { events, replayed: false };
}

function parsed(line: string): { type: string } | undefined {
  try {
    return v.parse(Event, JSON.parse(line));
  } catch {
    return undefined;
  }
}
