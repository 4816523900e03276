/** A request exactly as it was sent, with memory marked in it. */

import type { ComponentChild } from "preact";
import { joined } from "./phrases";
import type { Reflection, Role } from "./records";
import { Scroller } from "./Scroller";
import type { Trial } from "./trial";

export function Prompt({ trial, role }: { trial: Trial; role: Role }) {
  const asked = trial.asked[role];
  if (!asked) return null;
  const tools = asked.tools.map((tool) => JSON.stringify(tool)).join("\n");
  const turns = [
    { role: "system", content: asked.system },
    { role: "tools", content: tools },
    ...asked.messages.map(({ role, content, calls }) => {
      const made = role === "assistant" ? calls.map((c) => `${c.name}[${c.arguments}]`) : [];
      return { role, content: [content, ...made].filter(Boolean).join("\n") };
    }),
  ].filter((turn) => turn.content);
  const places = placesOf(role === "judge" ? [] : trial.memory, turns);
  const settings = Object.entries(asked.settings).map(([k, v]) => `${k} ${JSON.stringify(v)}`);

  return (
    <>
      <div class="rx-row rx-quiet">
        <span>{joined(`To ${asked.model}`, ...settings)}</span>
        {places.length > 0 && <span class="rx-marked">from memory</span>}
      </div>
      <Scroller look="rx-code" label={`The ${role}’s prompt`} startAt="mark">
        {turns.map((turn, n) => (
          <div class="rx-turn">
            <b class="rx-quiet">{turn.role}</b>
            <pre>
              {marked(
                turn.content,
                places.filter((place) => place.turn === n),
              )}
            </pre>
          </div>
        ))}
      </Scroller>
    </>
  );
}

interface Place {
  turn: number;
  start: number;
  end: number;
}

/** Memory is a list late in the prompt, so the same words in the task are not taken for it. */
function placesOf(memory: Reflection[], turns: { role: string; content: string }[]): Place[] {
  const places = memory.flatMap(({ text }) => {
    for (const lead of text ? ["\n- ", ""] : []) {
      const turn = turns.findLastIndex(
        ({ role, content }) => role !== "assistant" && content.includes(lead + text),
      );
      const start = (turns[turn]?.content.lastIndexOf(lead + text) ?? 0) + lead.length;
      if (turn >= 0) return [{ turn, start, end: start + text.length }];
    }
    return [];
  });
  return places.sort((a, b) => a.start - b.start || b.end - a.end);
}

function marked(content: string, places: Place[]): ComponentChild[] {
  const pieces: ComponentChild[] = [];
  let done = 0;
  for (const { start, end } of places) {
    if (start < done) continue;
    pieces.push(content.slice(done, start), <mark>{content.slice(start, end)}</mark>);
    done = end;
  }
  return [...pieces, content.slice(done)];
}
