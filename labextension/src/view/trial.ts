/** One trial, as the fold of the events that belong to it. */

import type { Asked, RunEvent } from "./events";
import type {
  FinishedTrial,
  Reflection,
  Remedy,
  Role,
  Step,
  Trajectory,
  Usage,
  Verdict,
} from "./records";

export interface Trial {
  number: number;
  parent?: Trial;
  /** For a trial on a branch that this run left, the run that it belongs to. */
  otherRun?: string;
  /** What the actor was given. */
  memory: Reflection[];
  remedy?: Remedy | null;
  /** Each role's newest request, with all of its messages. */
  asked: Partial<Record<Role, Asked>>;
  /** Each role's reply so far. */
  said: Partial<Record<Role, string>>;
  opening?: string;
  steps: Step[];
  /** An action that is running now. */
  begun?: string;
  acted?: Trajectory;
  figures?: string[];
  verdict?: Verdict;
  reflection?: Reflection;
  usage: Usage[];
  /** Its usage without the reflector's: what running it again would take. */
  costOfTrying: Usage[];
  began: number;
  seconds: number;
}

export function newTrial(number: number, memory: Reflection[], began: number): Trial {
  return {
    number,
    memory,
    began,
    seconds: 0,
    asked: {},
    said: {},
    steps: [],
    usage: [],
    costOfTrying: [],
  };
}

export function trialOfOtherRun(otherRun: string, trial: FinishedTrial): Trial {
  const { trajectory, verdict } = trial;
  return {
    ...newTrial(trial.number, trial.memory, 0),
    otherRun,
    opening: trajectory.opening,
    steps: trajectory.steps,
    acted: trajectory,
    verdict,
    reflection: trial.reflection ?? undefined,
    usage: [trial.usage],
  };
}

export function applyToTrial(trial: Trial, event: RunEvent): void {
  switch (event.type) {
    case "model_asked": {
      const repeated = trial.asked[event.role]?.messages.slice(0, event.repeats) ?? [];
      trial.asked[event.role] = { ...event, messages: [...repeated, ...event.messages] };
      break;
    }
    case "model_replied":
      trial.usage.push(event.reply.usage);
      if (event.role !== "reflector") trial.costOfTrying.push(event.reply.usage);
      break;
    case "world_opened":
      trial.opening = event.opening;
      break;
    case "action_begun":
      trial.begun = event.action;
      break;
    case "observed":
      trial.steps.push(event.step);
      trial.begun = undefined;
      trial.said.actor = "";
      break;
    case "acted":
      // A saved run leaves out the reply, where it is the one that came just before.
      trial.acted = {
        ...event.trajectory,
        reply: event.trajectory.reply || (trial.said.actor ?? ""),
      };
      if (event.trajectory.steps.length) trial.steps = event.trajectory.steps;
      break;
    case "judged":
      trial.figures = event.verdict.figures;
      trial.verdict = event.verdict;
      break;
    case "reflected":
      trial.reflection = event.reflection;
      break;
    default:
      return;
  }
  trial.seconds = event.at - trial.began;
}
