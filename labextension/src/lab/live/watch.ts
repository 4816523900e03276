/** Keeps track of the run, if any, that holds a notebook's kernel. */

import type { NotebookPanel } from "@jupyterlab/notebook";
import { type Kernel, KernelMessage, type Session } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import * as v from "valibot";
import { LiveRun } from "./LiveRun";
import { Origin, Takeover } from "./takeover";

const Announcement = v.object({
  transient: v.object({ display_id: v.string(), reflexnb: Origin }),
});

// By document, since two views of one notebook share their cells and their kernel.
const watches = new WeakMap<NotebookPanel["context"], Watch>();

export const liveRunOf = (notebook: NotebookPanel) => watches.get(notebook.context)?.live;

export function watch(notebook: NotebookPanel, sessions: Session.IManager): Watch {
  const found = watches.get(notebook.context) ?? new Watch(notebook.context, sessions);
  watches.set(notebook.context, found);
  return found;
}

class Watch {
  live?: LiveRun;
  /** A run has begun, gone on or ended. */
  readonly changed = new Signal<this, void>(this);
  /** The run was started by another page, such as this one before it was reloaded. */
  readonly tookOver = new Signal<this, void>(this);
  private takeover?: Takeover;
  /** Whoever had the kernel when we came. It may have queued more cells. */
  private formerPage?: string;
  private lastClosed = "";

  constructor(
    private readonly context: NotebookPanel["context"],
    private readonly sessions: Session.IManager,
  ) {
    const session = context.sessionContext;
    session.iopubMessage.connect((_, message) => this.hear(message));
    session.kernelChanged.connect(() => this.end());
    session.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.end();
    });
    // A run may have begun or ended while we were not connected.
    const ask = () => {
      this.ask().catch(() => undefined); // The kernel went away first.
    };
    session.connectionStatusChanged.connect((_, status) => {
      if (status === "connected") ask();
    });
    if (this.kernel?.connectionStatus === "connected") ask();
  }

  private get kernel(): Kernel.IKernelConnection | undefined {
    return this.context.sessionContext.session?.kernel ?? undefined;
  }

  private async ask(): Promise<void> {
    await this.context.ready;
    const { kernel, live } = this;
    if (!kernel) return;
    const request = KernelMessage.createMessage<KernelMessage.ICommInfoRequestMsg>({
      msgType: "comm_info_request",
      channel: "shell",
      session: kernel.clientId,
      username: kernel.username,
      content: { target_name: "reflexnb" },
    });
    // The reply is enough. A kernel that a cell holds does not go idle after it.
    const future = kernel.sendShellMessage<"comm_info_request">(request, true);
    const { content } = await new Promise<KernelMessage.ICommInfoReplyMsg>((resolve, reject) => {
      future.onReply = (reply) => resolve(reply as KernelMessage.ICommInfoReplyMsg);
      future.done.catch(reject);
    });
    const comms = content.status === "ok" ? content.comms : {};
    if (live && live === this.live) {
      if (live.comm in comms) live.catchUp();
      else this.end();
    }
    for (const [comm, about] of Object.entries(comms)) {
      if (!v.is(Origin, about)) continue;
      this.formerPage = about.session;
      this.begin(comm, about);
    }
  }

  private hear(message: KernelMessage.IMessage): void {
    const { content } = message;
    if (KernelMessage.isDisplayDataMsg(message) && v.is(Announcement, content)) {
      this.begin(content.transient.display_id, content.transient.reflexnb);
      return;
    }
    if (KernelMessage.isCommMsgMsg(message) && message.content.comm_id === this.live?.comm) {
      this.live.hear(message.content.data);
    } else if (KernelMessage.isCommCloseMsg(message)) {
      this.lastClosed = message.content.comm_id;
      if (this.lastClosed === this.live?.comm) this.end();
    }
    if (this.takeover?.hear(message) === "done") this.takeover = undefined;
  }

  private begin(comm: string, origin: Origin): void {
    const { kernel } = this;
    if (!kernel || comm === this.live?.comm || comm === this.lastClosed) return;
    const live = new LiveRun(kernel, comm, origin.cell);
    live.changed.connect(() => this.changed.emit());
    this.live = live;
    if (origin.session !== kernel.clientId) {
      const users = [...this.sessions.running()].filter((each) => each.kernel?.id === kernel.id);
      const isOurs = origin.session === this.formerPage && users.length <= 1;
      this.takeover = Takeover.of(this.context.model, live, origin, isOurs, this.takeover);
      if (this.takeover) this.tookOver.emit();
    }
    this.changed.emit();
  }

  private end(): void {
    this.live = undefined;
    this.takeover?.letGo();
    this.changed.emit();
  }
}
