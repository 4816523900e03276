import type { ComponentChildren } from "preact";
import type { Editor } from "./editor";
import type { Host } from "./mount";
import { status } from "./phrases";
import type { RunState } from "./state";

export function Controls({ run, editor }: { run: RunState; editor: Editor }) {
  const waits = run.pause !== undefined || run.held;
  const asksYou = run.pause?.wants_verdict;
  return (
    <span class="rx-cluster">
      <span role="status">{status(run)}</span>
      <span class="rx-cluster">
        <Button
          look={waits ? "rx-button rx-main" : "rx-button"}
          off={asksYou}
          once
          onPress={() => (waits ? editor.resume("resume") : editor.send({ type: "pause" }))}
        >
          {waits ? "Resume" : "Pause"}
        </Button>
        <Button
          title="Run one role, then wait"
          off={run.pause ? run.pause.wants_verdict || run.pause.question !== "" : run.stepping}
          once
          onPress={() => editor.resume("step")}
        >
          Step
        </Button>
        <Button onPress={() => editor.send({ type: "stop" })}>Stop</Button>
      </span>
    </span>
  );
}

/** Offers a `%reflexion` line as a new cell. Only plain words from a saved run may go into it. */
export function NextCell(props: { host: Host; label: string; words: string[]; look?: string }) {
  const { host, label, words, look } = props;
  if (!host.insertCell || !words.every((word) => /^\w+$/.test(word))) return null;
  const line = ["%reflexion", ...words].join(" ");
  return (
    <Button look={look} title={`Insert ${line}`} once onPress={() => host.insertCell?.(line)}>
      {label}
    </Button>
  );
}

export function Button(props: {
  children: ComponentChildren;
  onPress: () => void;
  look?: string;
  label?: string;
  title?: string;
  pressed?: boolean;
  /** Unlike `disabled`, this does not throw the keyboard's focus away. */
  off?: boolean;
  /** By a double click's second half, it may be another button. */
  once?: boolean;
}) {
  const press = (click: MouseEvent) => {
    if (!props.off && !(props.once && click.detail > 1)) props.onPress();
  };
  return (
    <button
      type="button"
      class={props.look ?? "rx-button"}
      aria-label={props.label}
      aria-pressed={props.pressed}
      aria-disabled={props.off ? true : undefined}
      title={props.title ?? props.label}
      onClick={press}
    >
      {props.children}
    </button>
  );
}
