/** Highlights only the Python in a `%%reflexion` cell, by hiding the prose from the parser. */

import { Language } from "@codemirror/language";
import { Compartment, EditorState, type Extension, Prec, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { type Input, Parser, type PartialParse } from "@lezer/common";
import { pythonOnly } from "./prose";

const MAGIC = /^(\s*)%%reflexion(?!\S)/;
const magicMark = Decoration.mark({ class: "rx-magic" });
const proseLine = Decoration.line({ class: "rx-prose-line" });

class PythonOnlyParser extends Parser {
  constructor(private readonly python: Parser) {
    super();
  }

  // An edit can turn distant lines into prose, so no part of an earlier tree is reused.
  createParse(input: Input): PartialParse {
    const lines = pythonOnly(input.read(0, input.length), this.python);
    return this.python.startParse(lines.map(({ text }) => text).join("\n"));
  }
}

/** An editor extension that is active only while the cell starts with `%%reflexion`. */
export function highlighting(python: Language, source: string): Extension {
  const ours = [
    Prec.highest(
      new Language(python.data, new PythonOnlyParser(python.parser), [], python.name).extension,
    ),
    EditorView.decorations.compute(["doc"], ({ doc }) => marks(doc, python.parser)),
  ];
  const part = new Compartment();
  return [
    part.of(MAGIC.test(source) ? ours : []),
    EditorState.transactionExtender.of(({ startState, newDoc }) => {
      const isOurs = magicIn(newDoc) !== null;
      if (isOurs === (part.get(startState) === ours)) return null;
      return { effects: part.reconfigure(isOurs ? ours : []) };
    }),
  ];
}

/** Marks the magic and the prose lines. Their style cancels JupyterLab's colours for builtins. */
function marks(doc: Text, python: Parser): DecorationSet {
  const found = magicIn(doc);
  if (!found) return Decoration.none;
  const prose = pythonOnly(doc.toString(), python).flatMap(({ isProse }, at) =>
    isProse ? [proseLine.range(doc.line(at + 1).from)] : [],
  );
  return Decoration.set([magicMark.range(found[1]?.length ?? 0, found[0].length), ...prose], true);
}

const magicIn = (doc: Text) => MAGIC.exec(doc.sliceString(0, 200));
