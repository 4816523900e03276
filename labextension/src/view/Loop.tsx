/** The method at a glance: three roles in a loop, with the one at work lit. */

import { capitalised, count } from "./phrases";
import type { Props } from "./RunView";

const ROLES = [
  ["actor", "tries"],
  ["evaluator", "judges"],
  ["reflector", "learns"],
] as const;

export function Loop({ run, plan, host, editor }: Props) {
  const { pause } = run;
  const stage = (editor ?? host.follows) && run.stage;
  const next = pause && !pause.wants_verdict && (pause.before || "actor");
  const reflects = !["retry", "last-attempt"].includes(plan.strategy);
  const held = (editor?.boxes ?? run.memory).length;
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
          <b>Memory</b> holds {count(held, "reflection")}
        </span>
      </div>
    </div>
  );
}
