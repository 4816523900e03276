/** Tells the kernel, with each cell, what reflexnb/notebook/front_end.py reads. */

import type { ISessionContext } from "@jupyterlab/apputils";
import type { Kernel } from "@jupyterlab/services";

export interface Said {
  model?: string;
  pause?: boolean;
  failed_cell?: string;
  error?: string;
}

const extended = new WeakSet<Kernel.IKernelConnection>();

/**
 * JupyterLab has no hook for a request's metadata, so this wraps the connection's own method. As
 * part of the request it needs no state in the kernel, and no restart or queue can put it out of step.
 */
export function addToRequests(session: ISessionContext, say: (cell: unknown) => Said): void {
  const extend = () => {
    const kernel = session.session?.kernel;
    if (!kernel || extended.has(kernel)) return;
    extended.add(kernel);
    const request = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, disposeOnDone, metadata) =>
      request(content, disposeOnDone, { ...metadata, reflexnb: { ...say(metadata?.cellId) } });
  };
  session.kernelChanged.connect(extend);
  extend();
}
