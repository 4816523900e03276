/** How the view shows each kind of task. No other file looks at `task.kind`. */

import type { Task } from "./generated";

const KINDS: Record<Task["kind"], { attemptIsCode: boolean; attemptLabel: string }> = {
  code: { attemptIsCode: true, attemptLabel: "code" },
  text: { attemptIsCode: false, attemptLabel: "answer" },
  world: { attemptIsCode: false, attemptLabel: "steps" },
};

/** The programming language of an attempt at this task, or undefined if an attempt is not code. */
export const codeLanguage = (task: Task) =>
  KINDS[task.kind].attemptIsCode ? task.language : undefined;

export const attemptLabel = (task: Task) => KINDS[task.kind].attemptLabel;
