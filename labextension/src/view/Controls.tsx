import type { ComponentChildren } from "preact";
import type { Editor } from "./editor";
import { status } from "./phrases";
import type { Host } from "./props";
import type { RunState } from "./state";

export function Controls({ run, editor }: { run: RunState; editor: Editor }) {
  const isPausedOrHeld = run.pause !== undefined || run.held;
  const wantsVerdict = run.pause?.wants_verdict;
  return (
    <span class="rx-cluster">
      <span role="status">{status(run)}</span>
      <span class="rx-cluster">
        <Button
          className={isPausedOrHeld ? "rx-button rx-main" : "rx-button"}
          disabled={wantsVerdict}
          ignoreDoubleClick
          onPress={() =>
            isPausedOrHeld ? editor.resume("resume") : editor.send({ type: "pause" })
          }
        >
          {isPausedOrHeld ? "Resume" : "Pause"}
        </Button>
        <Button
          title="Run one role, then wait"
          disabled={run.pause ? run.pause.wants_verdict || run.pause.question !== "" : run.stepping}
          ignoreDoubleClick
          onPress={() => editor.resume("step")}
        >
          Step
        </Button>
        <Button onPress={() => editor.send({ type: "stop" })}>Stop</Button>
      </span>
    </span>
  );
}

/** Inserts a `%reflexion` cell. A saved run is untrusted, so only plain words are allowed in it. */
export function InsertCellButton(props: {
  host: Host;
  label: string;
  words: string[];
  className?: string;
}) {
  const { host, label, words, className } = props;
  if (!host.insertCell || !words.every((word) => /^\w+$/.test(word))) return null;
  const line = ["%reflexion", ...words].join(" ");
  return (
    <Button
      className={className}
      title={`Insert ${line}`}
      ignoreDoubleClick
      onPress={() => host.insertCell?.(line)}
    >
      {label}
    </Button>
  );
}

export function Button(props: {
  children: ComponentChildren;
  onPress: () => void;
  className?: string;
  label?: string;
  title?: string;
  pressed?: boolean;
  /** Sets `aria-disabled`. The HTML `disabled` attribute would drop the keyboard focus. */
  disabled?: boolean;
  /** For a button that changes when pressed, as Resume becomes Pause. */
  ignoreDoubleClick?: boolean;
}) {
  const press = (click: MouseEvent) => {
    if (!props.disabled && !(props.ignoreDoubleClick && click.detail > 1)) props.onPress();
  };
  return (
    <button
      type="button"
      class={props.className ?? "rx-button"}
      aria-label={props.label}
      aria-pressed={props.pressed}
      aria-disabled={props.disabled ? true : undefined}
      title={props.title ?? props.label}
      onClick={press}
    >
      {props.children}
    </button>
  );
}
