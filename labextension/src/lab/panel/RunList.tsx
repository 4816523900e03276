import { count, joined, outcome, spent, title } from "../../view/phrases";
import type { Usage } from "../../view/records";
import { type Entry, ledger, type Shown } from "./ledger";

interface Props {
  shown: Shown[];
  goTo: (cell: string) => void;
}

export function RunList({ shown, goTo }: Props) {
  const { roots, all } = ledger(shown);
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
        <Facts text={joined(count(all.length, "run"), total(all.flatMap((entry) => entry.own)))} />
      </p>
      <Branches entries={roots} goTo={goTo} />
    </>
  );
}

function Branches(props: { entries: Entry[]; goTo: Props["goTo"]; nested?: boolean }) {
  const { entries, goTo, nested } = props;
  return (
    <ul aria-label={nested ? "Forks" : "Runs"}>
      {entries.map(({ summary: { run, parent, calls }, cell, isLive, own, forks }) => (
        <li key={run.id}>
          <button type="button" title="Go to its cell" onClick={() => goTo(cell)}>
            <span class="rx-row">
              <b>{run.plan && title(run.plan)}</b>
              <span class="rx-badge" data-tone={isLive ? undefined : run.ended}>
                {isLive ? "Active" : outcome(run)}
              </span>
            </span>
            <span class="rx-quiet">
              <Facts
                text={joined(run.id, parent !== null && !nested && `fork of ${parent}`, run.model)}
              />
            </span>
            <span class="rx-quiet">
              <Facts text={(own.length < calls.length ? "adds " : "") + spent(own)} />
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
  if (!unpriced || !calls.some((usage) => usage.cost)) return spent(calls);
  const known = spent(calls.map((usage) => ({ ...usage, cost: usage.cost ?? 0 })));
  return joined(known, `no price for ${count(unpriced, "call")}`);
}
