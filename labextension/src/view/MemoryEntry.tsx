import { Button } from "./Controls";
import type { Editor } from "./editor";
import { byline, joinFacts } from "./phrases";
import type { Reflection } from "./generated";
import type { RunState } from "./state";
import { Prose } from "./Text";

interface Props {
  run: RunState;
  editor?: Editor;
  box: Reflection;
  place: number;
  keepingFocus: (edit: () => void) => void;
}

export function MemoryEntry(props: Props) {
  const { run, editor, box, place } = props;
  const original = run.history.find(
    (old) => old.id === box.id && old.author === "model" && old.text !== box.text,
  );
  return (
    <div class="rx-entry" role="group" aria-label={`Entry ${place + 1}: ${byline(box)}`}>
      <div class="rx-row">
        <span>
          <b>{place + 1}</b>{" "}
          <span class="rx-quiet">{joinFacts(byline(box), !editor && box.pinned && "pinned")}</span>
        </span>
        {editor && <Actions {...props} editor={editor} />}
      </div>
      {editor ? (
        <textarea
          aria-label={`Reflection ${place + 1}`}
          rows={3}
          value={box.text}
          onInput={(event) => editor.type(box.id, event.currentTarget.value)}
        />
      ) : (
        <Prose text={box.text} />
      )}
      {original && (
        <div class="rx-original">
          <Prose text={`The model wrote: ${original.text}`} quiet />
        </div>
      )}
    </div>
  );
}

function Actions({ editor, box, place, keepingFocus }: Props & { editor: Editor }) {
  const { boxes } = editor;
  const others = boxes.toSpliced(place, 1);
  const setMemoryTo = (entries: Reflection[]) => () => keepingFocus(() => editor.arrange(entries));
  return (
    <span>
      {boxes.length > 1 &&
        [["↑", "Move up", place - 1] as const, ["↓", "Move down", place + 1] as const].map(
          ([arrow, label, to]) => (
            <Button
              className="rx-link"
              label={label}
              disabled={!boxes[to]}
              onPress={setMemoryTo(others.toSpliced(to, 0, box))}
            >
              {arrow}
            </Button>
          ),
        )}
      <Button
        className="rx-link"
        title="A pinned reflection stays in memory when newer ones arrive"
        pressed={box.pinned}
        onPress={setMemoryTo(boxes.with(place, { ...box, pinned: !box.pinned }))}
      >
        {box.pinned ? "pinned" : "pin"}
      </Button>
      <Button className="rx-link" ignoreDoubleClick onPress={setMemoryTo(others)}>
        delete
      </Button>
    </span>
  );
}
