/**
 * Guesses which lines of a `%%reflexion` cell are Python. This is for colours only. It follows
 * the main rules of reflexnb/reading/layout.py, which decides what is run.
 */

import type { Parser } from "@lezer/common";

export interface Line {
  text: string;
  isProse: boolean;
}

// These are Python even while they are half typed.
const SURELY_CODE = /^(assert[ (]|(async )?def \w+ ?\(|class \w+ ?(\(|:\s*$)|@[\w.]+(\(|\s*$))/;
const DEFINES = /^((async )?def |class |@|import |from )/;
const OPENS_BLOCK = /^(@|(async )?(def|class|for|while|with|if|try|match)\b)/;
const CONTINUES_BLOCK = /^(else|elif|except|finally)\b/;
const PROMPT = /^\s*(>>>|\.\.\.)( |$)/;
const STRING = /"""[^]*?"""|'''[^]*?'''|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|#.*/g;

/** Returns the cell's lines, with each word of prose replaced by a meaningless identifier. */
export function pythonOnly(cell: string, python: Parser): Line[] {
  const lines = cell.split("\n");
  const magic = lines.findIndex((line) => line.trim());
  const kept: (string | undefined)[] = lines.map(() => undefined);
  const result = () =>
    lines.map((line, at) => ({
      text: kept[at] ?? asNames(line, at === magic ? /\S/ : /\w/),
      isProse: kept[at] === undefined,
    }));
  if (/--lang[= ]+["']?rust/.test(lines[magic] ?? "")) return result();
  const rule = lines.findIndex((line) => line.trim() === "---");
  let end: number;
  for (let at = magic + 1; at < lines.length; at = end) {
    const line = lines[at] ?? "";
    end = at + 1;
    if (at === rule || !line.trim()) continue;
    const isExample = line.trimStart().startsWith(">>>");
    if (isExample || (PROMPT.test(line) && PROMPT.test(lines[at - 1] ?? ""))) {
      kept[at] = line.replace(PROMPT, (prompt) => " ".repeat(prompt.length));
    } else if ((rule >= 0 && at > rule) || line.trimStart().startsWith("#")) {
      kept[at] = line;
    } else {
      const statement = lines.slice(at, statementEnd(lines, at));
      const mayBeCode = rule < 0 || DEFINES.test(line.trimStart());
      if (mayBeCode && isCode(statement.join("\n").trim(), python)) {
        kept.splice(at, statement.length, ...statement);
        end = at + statement.length;
      }
    }
  }
  return result();
}

/** Keeps every position and word boundary, because JupyterLab's completer depends on them. */
function asNames(line: string, letter: RegExp): string {
  return line.replace(/[^]/g, (mark, at: number) =>
    letter.test(mark) ? "x" : letter.test(line.charAt(at - 1)) ? "," : " ",
  );
}

function statementEnd(lines: string[], start: number): number {
  const indent = (line = "") => line.search(/\S/);
  let [head, end] = [lines[start] ?? "", logicalEnd(lines, start)];
  if (!OPENS_BLOCK.test(head.trimStart())) return end;
  for (let next = end; next < lines.length; next = Math.max(next + 1, end)) {
    const line = lines[next] ?? "";
    if (!line.trim()) continue;
    const isInside = indent(line) > indent(lines[start]);
    if (!isInside && !head.trimStart().startsWith("@") && !CONTINUES_BLOCK.test(line.trimStart()))
      break;
    [head, end] = [line, logicalEnd(lines, next)];
  }
  return end;
}

/** The line after a logical line, which spans brackets and long strings if they are closed. */
function logicalEnd(lines: string[], start: number): number {
  const rest = lines.slice(start).join("\n");
  const bare = rest.replace(STRING, (string) => " ".repeat(string.length));
  let depth = 0;
  for (const { 0: mark, index } of `${bare}\n`.matchAll(/[([{]|[)\]}]|(?<!\\)\n/g)) {
    if (mark !== "\n") depth += "([{".includes(mark) ? 1 : -1;
    else if (depth <= 0) return start + rest.slice(0, index).split("\n").length;
  }
  return start + 1;
}

/**
 * Parsing is not enough, because much English is valid Python: "Note: sorted", "pass", "Return (a,
 * b)".
 */
function isCode(source: string, python: Parser): boolean {
  if (SURELY_CODE.test(source)) return true;
  const tree = python.parse(`${source}\n`);
  for (const cursor = tree.cursor(); cursor.next();) if (cursor.type.isError) return false;
  const statement = tree.topNode.firstChild;
  switch (statement?.name) {
    case "ExpressionStatement":
      return statement.getChild("CallExpression") !== null && !/^\w+ \(/.test(source);
    case "AssignStatement":
      return statement.getChild("AssignOp") !== null;
    default:
      return !/^(return|raise|pass|break|continue|print )/.test(source);
  }
}
