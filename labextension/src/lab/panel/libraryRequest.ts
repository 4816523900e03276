/** Asks the kernel about the library. reflexnb/notebook/library_desk.py answers. */

import type { Kernel, KernelMessage } from "@jupyterlab/services";
import * as v from "valibot";
import { Reflection } from "../../view/generated";

/** With `text` it edits the entry, and without it deletes the entry. */
export interface Change {
  id: string;
  text?: string;
}
type Question = { words: string; most: number } & Partial<Change>;

const Answer = v.object({
  found: v.optional(v.array(Reflection)),
  total: v.optional(v.number()),
  error: v.optional(v.string()),
});
export type Answer = v.InferOutput<typeof Answer>;
const Result = v.object({ data: v.object({ "application/json": Answer }) });

type Connection = Kernel.IKernelConnection | null | undefined;

export async function askLibrary(kernel: Connection, question: Question): Promise<Answer> {
  if (!kernel) return { error: "Start this notebook's kernel to see its library." };
  const reply = await send(kernel, JSON.stringify(question));
  // When a cell fails or is interrupted, the kernel drops the requests that were waiting for it.
  if (reply?.status.startsWith("abort")) return askLibrary(kernel, question);
  const result = v.safeParse(Result, reply?.status === "ok" && reply.user_expressions.answer);
  if (result.success) return result.output.data["application/json"];
  return { error: "The kernel did not answer. Check that it has reflexnb, and try again." };
}

/** An idle kernel evaluates the expression. During a run, the shell tap reads the metadata. */
function send(kernel: Kernel.IKernelConnection, question: string) {
  const literal = JSON.stringify(question); // A JSON string is a Python literal too.
  const answer = `__import__("reflexnb.notebook.library_desk", fromlist=["_"]).answer(${literal})`;
  const request = { code: "", silent: true, user_expressions: { answer } };
  const future = kernel.requestExecute(request, true, { reflexnb_library: question });
  // Wait for the reply and not for `done`: a kernel that is running a cell does not go idle.
  return new Promise<KernelMessage.IExecuteReplyMsg["content"] | undefined>((resolve) => {
    future.onReply = (reply) => resolve(reply.content);
    future.done.catch(() => resolve(undefined));
  });
}
