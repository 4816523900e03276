/** Reads the events of reflexnb/core/events.py from JSON. */

import * as v from "valibot";
import { EVENTS } from "./generated";

export type RunEvent = v.InferOutput<(typeof EVENTS)[number]>;

/**
 * Checks an event and fills in the fields that were left out. A saved run may come from anyone. An
 * event is "unknown" if a later version added its type, and "damaged" if it fails its schema.
 */
export function readEvent(data: unknown): RunEvent | "unknown" | "damaged" {
  if (!v.is(v.object({ type: v.string() }), data)) return "damaged";
  const schema = EVENTS.find((each) => each.entries.type.literal === data.type);
  if (!schema) return "unknown";
  const read = v.safeParse(schema, data);
  return read.success ? read.output : "damaged";
}
