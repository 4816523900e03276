/** A run's state is the fold of its events. */

import { type Ablated, type End, type Pause, readEvent, type RunEvent } from "./events";
import type { Plan, Reflection, Role, Usage, Verdict, WrittenTest } from "./records";
import { applyToTrial, newTrial, type Trial, trialOfOtherRun } from "./trial";

export type Stage = "actor" | "evaluator" | "reflector";

export class RunState {
  id = "";
  plan?: Plan;
  model = "";
  trials: Trial[] = [];
  /** How earlier runs went on from the places where this one forked. */
  leftBehind: Trial[] = [];
  memory: Reflection[] = [];
  history: Reflection[] = [];
  drafts = new Map<string, string>();
  usage = new Map<Role, Usage[]>();
  notes: string[] = [];
  tests?: WrittenTest[];
  /** The tester's reply so far. It comes before any trial. */
  testsSoFar?: string;
  hidden?: Verdict;
  ablations: Ablated[] = [];
  speaking?: Role;
  waiting?: { message: string; fraction: number | null };
  pause?: Pause;
  held = false;
  stepping = false;
  /** Set while a stored run is being replayed: the model that going live would use. */
  liveModel?: string;
  end?: End;
  damagedEvents = 0;

  get ended(): string | undefined {
    return this.end?.status;
  }

  /** The trial whose answer is the run's, chosen as in reflexnb/core/state.py. */
  get best(): Trial | undefined {
    const judged = this.trials.filter((trial) => trial.verdict);
    const passed = judged.filter((trial) => trial.verdict?.passed);
    if (!passed.length && this.plan?.strategy === "paper") return judged.at(-1);
    const score = (trial: Trial) => trial.verdict?.score ?? 0;
    const faults = (trial: Trial) => (trial.acted?.fault ? 1 : 0);
    const ranked = passed.length ? passed : judged;
    return ranked.sort((a, b) => score(b) - score(a) || faults(a) - faults(b))[0];
  }

  /** Paused, and neither waiting for a verdict nor busy with an ablation. */
  get isFreeToWork(): boolean {
    return this.pause?.wants_verdict === false && !this.waiting;
  }

  /** The role that is at work now. */
  get stage(): Stage | undefined {
    const trial = this.trials.at(-1);
    if (!trial || this.end || (this.pause && !this.pause.wants_verdict)) return undefined;
    if (!trial.verdict) return trial.acted ? "evaluator" : "actor";
    return this.speaking === "reflector" ? "reflector" : undefined;
  }

  /** Gives the event, if it could be read. */
  apply(data: unknown): RunEvent | undefined {
    const event = readEvent(data);
    if (event === "damaged") this.damagedEvents += 1;
    if (typeof event === "string") return undefined;
    if (!["typed", "held", "memory_edited"].includes(event.type)) this.waiting = undefined;
    const newest = this.trials.at(-1);
    if (newest) applyToTrial(newest, event);
    this.applyToRun(event);
    this.applyToTrials(event);
    this.applyToCall(event);
    this.applyToEdits(event);
    this.applyToSteering(event);
    return event;
  }

  private applyToRun(event: RunEvent): void {
    switch (event.type) {
      case "run_started":
        this.id = event.id;
        this.plan = event.plan;
        this.model = event.plan.model;
        this.notes = [...event.plan.notes];
        this.remember(event.memory);
        break;
      case "continued":
        this.plan = event.plan;
        this.model = event.plan.model;
        this.end = undefined;
        this.notes.push(event.reason);
        break;
      case "noted":
      case "call_retried":
        this.notes.push(event.message);
        break;
      case "waiting":
        this.waiting = event;
        break;
      case "replaying":
        this.liveModel = event.live_model;
        break;
      case "went_live":
        this.id = event.id;
        this.liveModel = undefined;
        break;
      case "run_ended":
        this.end = event;
        this.pause = this.speaking = undefined;
        break;
    }
  }

  private applyToTrials(event: RunEvent): void {
    const numbered = (number: number | null, among: Trial[]) =>
      among.find((trial) => trial.number === number);
    switch (event.type) {
      case "trial_started": {
        const parent = numbered(event.parent, this.trials);
        this.trials.push({
          ...newTrial(event.number, event.memory, event.at),
          parent,
          remedy: event.remedy,
        });
        this.hidden = undefined;
        break;
      }
      case "branch_left": {
        const branch: Trial[] = [];
        for (const trial of event.trials) {
          const parent = numbered(trial.parent, [...branch, ...this.trials]);
          branch.push({ ...trialOfOtherRun(event.run, trial), parent });
        }
        this.leftBehind = this.leftBehind.concat(branch);
        break;
      }
      case "rejudged": {
        const trial = numbered(event.number, this.trials);
        if (trial) trial.verdict = event.verdict;
        this.hidden = undefined;
        break;
      }
      case "ablated":
        this.ablations.push(event);
        this.spend("actor", event.usage);
        break;
      case "hidden_judged":
        this.hidden = event.verdict;
        break;
    }
  }

  private applyToCall(event: RunEvent): void {
    switch (event.type) {
      case "model_asked":
        this.speaking = event.role;
        this.say(() => "");
        if (event.role === "actor") this.model = event.model;
        break;
      case "text_streamed":
        this.say((soFar) => soFar + event.text);
        break;
      case "call_retried":
        this.say(() => "");
        break;
      case "model_replied":
        this.say(() => event.reply.text);
        this.speaking = undefined;
        this.spend(event.role, event.reply.usage);
        break;
    }
  }

  private applyToEdits(event: RunEvent): void {
    switch (event.type) {
      case "typed":
        this.drafts.set(event.id, event.text);
        break;
      case "reflected":
        this.remember(event.memory);
        break;
      case "memory_edited":
        this.remember(event.memory);
        this.drafts.clear();
        break;
      case "tests_written":
      case "tests_edited":
        this.tests = event.tests;
        for (const id of this.drafts.keys()) if (isTestId(id)) this.drafts.delete(id);
        break;
    }
  }

  private applyToSteering(event: RunEvent): void {
    switch (event.type) {
      case "held":
        this.held = true;
        this.stepping = event.stepping;
        break;
      case "paused":
        this.pause = event;
        break;
      case "resumed":
        this.pause = undefined;
        this.held = this.stepping = false;
        break;
    }
  }

  private spend(role: Role, usage: Usage): void {
    this.usage.set(role, [...(this.usage.get(role) ?? []), usage]);
  }

  private say(change: (soFar: string) => string): void {
    const [trial, role] = [this.trials.at(-1), this.speaking];
    if (role === "tester") this.testsSoFar = change(this.testsSoFar ?? "");
    else if (trial && role) trial.said[role] = change(trial.said[role] ?? "");
  }

  private remember(memory: Reflection[]): void {
    this.memory = memory;
    const isNew = (entry: Reflection) => !this.history.some((old) => isSame(old, entry));
    this.history = this.history.concat(memory.filter(isNew));
  }
}

export const isSame = (a: Reflection, b: Reflection) => a.id === b.id && a.text === b.text;

/** Written tests and reflections are typed into the same kind of box. Their ids tell them apart. */
export const isTestId = (id: string) => id.startsWith("test-");
