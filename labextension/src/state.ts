/** A run's state is the fold of its events. */

import type { Asked, Pause, Plan, Reflection, Role, RunEvent, Usage, Verdict } from "./events";

export interface Trial {
  number: number;
  parent: number | null;
  asked: Partial<Record<Role, Asked>>;
  /** Each role's reply so far. */
  said: Partial<Record<Role, string>>;
  answer?: string;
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
        this.trials.push({ number: event.number, parent: event.parent, asked: {}, said: {} });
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
        this.applyToTrial(event);
    }
  }

  private applyToTrial(event: RunEvent): void {
    const trial = this.trials.at(-1);
    if (!trial) return;
    switch (event.type) {
      case "model_asked":
        this.speaking = event.role;
        trial.asked[event.role] = event;
        trial.said[event.role] = "";
        if (event.role === "actor") this.model = event.model;
        break;
      case "text_streamed":
        if (this.speaking)
          trial.said[this.speaking] = (trial.said[this.speaking] ?? "") + event.text;
        break;
      case "call_retried":
        if (this.speaking) trial.said[this.speaking] = "";
        this.notes.push(event.message);
        break;
      case "model_replied":
        this.speaking = undefined;
        trial.said[event.role] = event.reply.text;
        this.usage.set(event.role, [...(this.usage.get(event.role) ?? []), event.reply.usage]);
        break;
      case "acted":
        trial.answer = event.trajectory.answer || event.trajectory.reply;
        break;
      case "judged":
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
