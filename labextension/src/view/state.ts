/** A run's state is the fold of its events. */

import type {
  Asked,
  Pause,
  Plan,
  Reflection,
  Role,
  RunEvent,
  Step,
  Usage,
  Verdict,
  WrittenTest,
} from "./events";

export interface Trial {
  number: number;
  parent: number | null;
  asked: Partial<Record<Role, Asked>>;
  /** Each role's reply so far. */
  said: Partial<Record<Role, string>>;
  opening?: string;
  steps: Step[];
  /** An action that is running now. */
  begun?: string;
  acted?: { answer: string; reply: string; output: string };
  figures?: string[];
  verdict?: Verdict;
  reflection?: Reflection;
}

export class RunState {
  plan?: Plan;
  model = "";
  trials: Trial[] = [];
  memory: Reflection[] = [];
  history: Reflection[] = [];
  drafts = new Map<string, string>();
  usage = new Map<Role, Usage[]>();
  notes: string[] = [];
  tests?: WrittenTest[];
  /** The tester's reply so far. It comes before any trial. */
  testsSoFar?: string;
  speaking?: Role;
  waiting?: { message: string; fraction: number | null };
  pause?: Pause;
  held = false;
  /** Set while a stored run is being replayed: the model that going live would use. */
  liveModel?: string;
  ended?: string;

  apply(event: RunEvent): void {
    if (!["noted", "typed", "held", "memory_edited"].includes(event.type)) this.waiting = undefined;
    switch (event.type) {
      case "run_started":
        this.plan = event.plan;
        this.model = event.plan.model;
        this.notes = [...event.plan.notes];
        this.remember(event.memory);
        break;
      case "continued":
        this.plan = event.plan;
        this.model = event.plan.model;
        this.notes.push(event.reason);
        break;
      case "trial_started":
        this.trials.push({
          number: event.number,
          parent: event.parent,
          asked: {},
          said: {},
          steps: [],
        });
        break;
      case "noted":
        this.notes.push(event.message);
        break;
      case "typed":
        this.drafts.set(event.id, event.text);
        break;
      case "memory_edited":
        this.remember(event.memory);
        this.drafts.clear();
        break;
      case "tests_written":
      case "tests_edited":
        this.tests = event.tests;
        break;
      case "waiting":
        this.waiting = event;
        break;
      case "replaying":
        this.liveModel = event.live_model;
        break;
      case "went_live":
        this.liveModel = undefined;
        break;
      case "held":
        this.held = true;
        break;
      case "paused":
        this.pause = event;
        break;
      case "resumed":
        this.pause = undefined;
        this.held = false;
        break;
      case "run_ended":
        this.ended = event.status;
        break;
      default:
        this.applyToCall(event);
        this.applyToTrial(event);
    }
  }

  private applyToCall(event: RunEvent): void {
    const trial = this.trials.at(-1);
    switch (event.type) {
      case "model_asked": {
        this.speaking = event.role;
        this.say(() => "");
        if (event.role === "actor") this.model = event.model;
        const repeated = trial?.asked[event.role]?.messages.slice(0, event.repeats) ?? [];
        if (trial)
          trial.asked[event.role] = { ...event, messages: [...repeated, ...event.messages] };
        break;
      }
      case "text_streamed":
        this.say((soFar) => soFar + event.text);
        break;
      case "call_retried":
        this.say(() => "");
        this.notes.push(event.message);
        break;
      case "model_replied":
        this.say(() => event.reply.text);
        this.speaking = undefined;
        this.usage.set(event.role, [...(this.usage.get(event.role) ?? []), event.reply.usage]);
        break;
    }
  }

  private say(change: (soFar: string) => string): void {
    const [trial, role] = [this.trials.at(-1), this.speaking];
    if (role === "tester") this.testsSoFar = change(this.testsSoFar ?? "");
    else if (trial && role) trial.said[role] = change(trial.said[role] ?? "");
  }

  private applyToTrial(event: RunEvent): void {
    const trial = event.type === "rejudged" ? this.trials[event.number - 1] : this.trials.at(-1);
    if (!trial) return;
    switch (event.type) {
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
        trial.acted = event.trajectory;
        break;
      case "judged":
        trial.figures = event.verdict.figures;
        trial.verdict = event.verdict;
        break;
      case "rejudged":
        trial.verdict = event.verdict;
        break;
      case "reflected":
        trial.reflection = event.reflection;
        this.remember(event.memory);
        break;
    }
  }

  private remember(memory: Reflection[]): void {
    this.memory = memory;
    const isNew = (entry: Reflection) =>
      !this.history.some((old) => old.id === entry.id && old.text === entry.text);
    this.history.push(...memory.filter(isNew));
  }
}
