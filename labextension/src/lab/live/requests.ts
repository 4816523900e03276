/** Adds metadata to each execute request. reflexnb/notebook/front_end.py reads it. */

import type { ISessionContext } from "@jupyterlab/apputils";
import type { Kernel } from "@jupyterlab/services";

export interface RequestMetadata {
  model?: string;
  pause?: boolean;
  failed_cell?: string;
  error?: string;
}

const extended = new WeakSet<Kernel.IKernelConnection>();

/**
 * JupyterLab has no hook for a request's metadata, so this wraps the connection's own method. Data
 * that travels with each request needs no state in the kernel, so it survives restarts and queues.
 */
export function addToRequests(
  session: ISessionContext,
  metadataFor: (cell: unknown) => RequestMetadata,
): void {
  const extend = () => {
    const kernel = session.session?.kernel;
    if (!kernel || extended.has(kernel)) return;
    extended.add(kernel);
    const request = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, disposeOnDone, metadata) =>
      request(content, disposeOnDone, {
        ...metadata,
        reflexnb: { ...metadataFor(metadata?.cellId) },
      });
  };
  session.kernelChanged.connect(extend);
  extend();
}
