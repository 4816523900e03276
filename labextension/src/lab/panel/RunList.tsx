import { count, joinFacts, outcome, outcomeTone, usageText, title } from "../../view/phrases";
import type { Usage } from "../../view/generated";
import { startTime } from "../saved/names";
import { type RunNode, runTree, type ShownRun } from "./runTree";

interface Props {
  shown: ShownRun[];
  goTo: (cell: string) => void;
}

export function RunList({ shown, goTo }: Props) {
  const { roots, all } = runTree(shown);
  if (!all.length) {
    return (
      <p class="rx-hint">
        No runs yet. Begin a cell with <code>%%reflexion</code>, and write a task and its checks.
      </p>
    );
  }
  return (
    <>
      <p>
        <Facts
          text={joinFacts(count(all.length, "run"), total(all.flatMap((entry) => entry.ownUsage)))}
        />
      </p>
      <Branches entries={roots} goTo={goTo} />
    </>
  );
}

function Branches(props: { entries: RunNode[]; goTo: Props["goTo"]; nested?: boolean }) {
  const { entries, goTo, nested } = props;
  return (
    <ul aria-label={nested ? "Forks" : "Runs"}>
      {entries.map(({ summary: { run, parent, calls }, cell, isLive, ownUsage, forks }) => (
        <li key={run.id}>
          <button
            type="button"
            title={`Go to the cell of run ${run.id}`}
            onClick={() => goTo(cell)}
          >
            <span class="rx-row">
              <b>{run.plan && title(run.plan)}</b>
              <span class="rx-badge" data-tone={isLive ? undefined : outcomeTone(run)}>
                {isLive ? "Active" : outcome(run)}
              </span>
            </span>
            <span class="rx-quiet">
              <Facts
                text={joinFacts(startTime(run), parent !== null && !nested && "a fork", run.model)}
              />
            </span>
            <span class="rx-quiet">
              <Facts text={(ownUsage.length < calls.length ? "adds " : "") + usageText(ownUsage)} />
            </span>
          </button>
          {forks.length > 0 && <Branches entries={forks} goTo={goTo} nested />}
        </li>
      ))}
    </ul>
  );
}

/** In a narrow panel, a line breaks between facts and not inside one. */
function Facts({ text }: { text: string }) {
  return (
    <>
      {text.split(/(?<= ·) /).map((fact) => (
        <>
          <span class="rx-whole">{fact}</span>{" "}
        </>
      ))}
    </>
  );
}

/** One call with no known price must not hide what the rest cost. */
function total(calls: Usage[]): string {
  const unpriced = calls.filter((usage) => usage.cost === null).length;
  const isUncounted = calls.some((usage) => usage.uncounted);
  if (!unpriced || isUncounted || !calls.some((usage) => usage.cost)) return usageText(calls);
  const known = usageText(calls.map((usage) => ({ ...usage, cost: usage.cost ?? 0 })));
  return joinFacts(known, `no price for ${count(unpriced, "call")}`);
}
