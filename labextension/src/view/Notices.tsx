import { count } from "./phrases";
import type { RunProps } from "./props";

export function Notices({ run, plan, editor }: RunProps) {
  const { waiting, pause, liveModel, end, damagedEvents } = run;
  const isBetween = pause && !pause.question && !pause.wants_verdict && !pause.before;
  const notes = [
    ...run.notes,
    damagedEvents > 0 && `${count(damagedEvents, "damaged event")} could not be shown.`,
    editor &&
      liveModel &&
      `Replay of a stored run, with no model call. A new edit goes live on ${liveModel}.`,
    pause?.question && `${pause.question} Press Resume to agree, or Stop to refuse.`,
    isBetween &&
      run.trials.length >= plan.trials &&
      "That was the last trial. Resume runs one more.",
  ];
  return (
    <div class="rx-notices" aria-live="polite">
      {end?.reason && (
        <div class="rx-notice" data-tone={end.status}>
          {end.reason}
        </div>
      )}
      {notes.filter(Boolean).map((note) => (
        <div class="rx-notice">{note}</div>
      ))}
      {waiting && (
        <label class="rx-notice rx-row">
          {waiting.message}
          {waiting.fraction === null ? <progress /> : <progress value={waiting.fraction} />}
        </label>
      )}
    </div>
  );
}
