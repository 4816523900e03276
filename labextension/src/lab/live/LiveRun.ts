/** A run that is going now. We listen and speak on the comm of its widget, which may be gone. */

import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import * as v from "valibot";
import type { Send } from "../../view/events";
import { mountRun } from "../../view/mount";
import { Summary } from "../saved/summary";

const Update = v.object({ content: v.object({ first: v.number(), events: v.array(v.unknown()) }) });

export class LiveRun {
  readonly summary = new Summary();
  readonly changed = new Signal<this, void>(this);
  private readonly events: unknown[] = [];
  private greeted = false;

  constructor(
    private readonly kernel: Kernel.IKernelConnection,
    readonly comm: string,
    /** The id of its cell, in this page. */
    public cell: string,
  ) {}

  /** The kernel's shell tap takes this out ahead of the queue, and sends no reply. */
  readonly send: Send = (command) => {
    const message = KernelMessage.createMessage<KernelMessage.ICommMsgMsg<"shell">>({
      msgType: "comm_msg",
      channel: "shell",
      session: this.kernel.clientId,
      username: this.kernel.username,
      content: { comm_id: this.comm, data: { method: "custom", content: command } },
    });
    const future = this.kernel.sendShellMessage(message, false);
    future.done.catch(() => undefined);
    future.dispose();
  };

  /** Asks for whatever was sent while we were not connected. */
  catchUp(): void {
    if (this.greeted) this.send({ type: "hello" });
  }

  hear(data: unknown): void {
    if (!v.is(Update, data) || data.content.first > this.events.length) return;
    const fresh = data.content.events.slice(this.events.length - data.content.first);
    for (const event of fresh) this.events.push(event);
    this.summary.take(fresh);
    this.changed.emit();
  }

  /** Gives the function that takes the view away again. */
  mount(element: HTMLElement, steeringOnly = false): () => void {
    // A hello promises the kernel that someone can answer a pause, so only a view may say it.
    if (!this.greeted) this.send({ type: "hello" });
    this.greeted = true;
    const view = mountRun(element, { send: this.send, steeringOnly });
    const update = () => view.take(this.events, 0);
    this.changed.connect(update);
    update();
    return () => {
      this.changed.disconnect(update);
      view.close();
    };
  }
}
