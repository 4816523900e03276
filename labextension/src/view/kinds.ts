/** How the view shows each kind of task. No other file looks at `task.kind`. */

import type { Task, Trajectory } from "./generated";

const KINDS: Record<Task["kind"], { attemptIsCode: boolean; attemptLabel: string }> = {
  code: { attemptIsCode: true, attemptLabel: "code" },
  text: { attemptIsCode: false, attemptLabel: "answer" },
  world: { attemptIsCode: false, attemptLabel: "steps" },
};

/**
 * The programming language of an attempt, or undefined if it is not code. A question may be
 * answered in prose or by code, so for a question this depends on the trajectory.
 */
export const codeLanguage = (task: Task, trajectory?: Trajectory) =>
  KINDS[task.kind].attemptIsCode || trajectory?.is_code ? task.language : undefined;

export const attemptLabel = (task: Task, trajectory?: Trajectory) =>
  codeLanguage(task, trajectory) ? "code" : KINDS[task.kind].attemptLabel;

/** A look is Python that the actor runs to inspect its inputs, before it writes a solution. */
export const isLook = ({ action }: { action: string }) => /^# look[ \t]*(\r?\n|$)/.test(action);
