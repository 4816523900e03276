/** The method at a glance: three roles in a loop, with the running one highlighted. */

import { capitalised, count } from "./phrases";
import type { RunProps } from "./props";

const ROLES = [
  ["actor", "tries"],
  ["evaluator", "judges"],
  ["reflector", "learns"],
] as const;

export function Loop({ run, host, editor }: RunProps) {
  const { pause } = run;
  const stage = (editor ?? host.follows) && run.stage;
  const next = pause && !pause.wants_verdict && (pause.before || "actor");
  const { reflects } = run.strategy;
  const memorySize = (editor?.boxes ?? run.memory).length;
  return (
    <div class="rx-loop" role="group" aria-label="The loop">
      {ROLES.map(([role, does]) => (
        <div
          class="rx-role"
          aria-current={role === stage ? "step" : undefined}
          data-next={role === next || undefined}
        >
          <b>{capitalised(role)}</b>
          <span>{role === next ? "is next" : role !== "reflector" || reflects ? does : "off"}</span>
        </div>
      ))}
      <div class="rx-return" data-lit={next === "actor" || undefined}>
        <span>
          <b>Memory</b> holds {count(memorySize, "reflection")}
        </span>
      </div>
    </div>
  );
}
