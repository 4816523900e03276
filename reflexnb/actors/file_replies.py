"""Reads a reply to a request to edit files: whole files, search-and-replace edits, or a diff."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from reflexnb.actors.extraction import REFUSED, NoCode
from reflexnb.actors.partial_files import ELISION, completed, shared_names
from reflexnb.core import patches
from reflexnb.core.patches import Misfit, split
from reflexnb.core.prompts import clip, without_thinking
from reflexnb.core.records import Reply

UNCHANGED = "The attempt changes nothing: every file is as it was."

_EDIT = re.compile(
    r"^[ \t]*(?:<{3,} *(?:SEARCH|ORIGINAL|HEAD)\b.*|SEARCH:?)\n(?P<old>(?s:.*?))"
    r"^[ \t]*(?:={5,9}|REPLACE(?: WITH)?:?)[ \t]*\n(?P<new>(?s:.*?))"
    r"(?:^[ \t]*>{3,}(?: *(?:REPLACE|UPDATED)\b.*|[ \t]*)$|(?=^SEARCH:?$)|(?=^```\s*\Z)|\Z)",
    re.MULTILINE | re.IGNORECASE,
)
_FENCE = re.compile(r"(?P<indent> *)(?P<marks>`{3,}|~{3,})(?P<info>[^`]*)")
_ONLY_A_PATH = re.compile(r"\W*?(?:(?i:file(?:name)?)\W+)?([\w./-]+\.[A-Za-z]\w{0,4})\W*")
_NOT_FILES = ("bash", "sh", "shell", "console", "output", "text", "plaintext")


@dataclass(frozen=True)
class FileReplies:
    files: Mapping[str, str]
    """The text of each file as the model saw it."""
    request: str

    def read(self, reply: Reply) -> str:
        """The reply as a diff. Raises NoCode, with feedback, if it is no usable change."""
        if reply.stop == "refusal":
            raise NoCode(REFUSED)
        text, new = without_thinking(reply.text).replace("\r\n", "\n"), dict(self.files)
        try:
            if reply.stop == "length" and (_EDIT.search(text) or text.count("```") % 2):
                raise Misfit("The reply was cut off. Send shorter edits, or raise --max-tokens.")
            if not self._apply_edits(text, new):
                self._apply_blocks(text, new)
        except Misfit as misfit:
            raise NoCode(str(misfit)) from None
        changed = {n: text for n, text in new.items() if text.strip() != self.files[n].strip()}
        if not changed:
            raise NoCode(UNCHANGED)
        return patches.diff(self.files, changed)

    def read_given(self, text: str) -> str:
        """The same for the person's own actor, or --start-from. They need no fence."""
        is_marked = "```" in text or _EDIT.search(text) or re.search("^@@", text, re.MULTILINE)
        return self.read(Reply(text=text if is_marked else fenced(text)))

    def _apply_edits(self, text: str, new: dict[str, str]) -> bool:
        edits = list(_search_and_replace(text)) or list(_diff_hunks(text))
        name = None
        for label, old, replacement in edits:
            name = self._named_in(label) or name
            holders = [each for each in new if old.strip() and _matches(split(new[each]), old)]
            target = name or self._only_one(holders or list(new))
            new[target] = _replaced(new[target], old, replacement, target)
        return bool(edits)

    def _apply_blocks(self, text: str, new: dict[str, str]) -> None:
        blocks = list(_blocks(text))
        if not blocks:
            raise Misfit("The reply held no file. Put the whole new file in one fenced block.")
        by_file: dict[str, list[str]] = {}
        for label, tag, code in blocks:
            heading = code.partition("\n")[0]
            is_label = heading.startswith(("#", "//")) and _ONLY_A_PATH.fullmatch(heading)
            if tag in _NOT_FILES and len(blocks) > 1 and not _ONLY_A_PATH.fullmatch(label):
                continue
            name = self._named_in(f"{label}\n{heading if is_label else ''}")
            if name and is_label and not self.files[name].startswith(heading):
                code = code.partition("\n")[2]
            alike = [each for each, old in self.files.items() if shared_names(old, code)]
            if name or alike or len(blocks) == 1 or len(new) == 1:
                by_file.setdefault(name or self._only_one(alike or list(new)), []).append(code)
        if not by_file:
            self._only_one([])
        for name, codes in by_file.items():
            # Other blocks show how to use the code, or quote the old version.
            for code in [x for x in codes if shared_names(new[name], x)] or [max(codes, key=len)]:
                if code.strip() not in self.files[name] or len(codes) == 1:
                    new[name] = self._whole(name, new[name], code)

    def _whole(self, name: str, old: str, code: str) -> str:
        if not code.strip():
            raise Misfit(f"The block for {name} is empty. Send the whole file.")
        whole = completed(old, code, self.request) if name.endswith(".py") else code
        if whole == code and (gap := ELISION.search(code)) and gap[0] not in old:
            raise Misfit(f"The reply leaves out part of {name}. Send all of it, or send edits.")
        # A blank line before the closing fence is no change to the file.
        return whole.rstrip("\n") + (old[len(old.rstrip("\n")) :] or "\n")

    def _named_in(self, label: str) -> str | None:
        """The file that the lines above a block name. Naming any other file is refused."""
        for line in reversed(label.split("\n")):
            words = [word.rstrip(".") for word in re.findall(r"[\w./-]+", line)]
            paths = {re.sub(r"^(\./|[ab]/)", "", word) for word in words}.union(words)
            found = [name for name in self.files if name in paths or name == line.strip()]
            found = found or [name for name in self.files if os.path.basename(name) in paths]
            if len(found) == 1:
                return found[0]
            if not found and (other := _ONLY_A_PATH.fullmatch(line)):
                raise Misfit(f"Only {', '.join(self.files)} can change, and not {other[1]}.")
        return None

    def _only_one(self, names: list[str]) -> str:
        if len(names) != 1:
            raise Misfit(
                "It is unclear which file the reply changes. Put its name on the line above each "
                f"block: {' or '.join(self.files)}."
            )
        return names[0]


def fenced(text: str, tag: str = "") -> str:
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{marks}{tag}\n{body}\n{marks}"


def _blocks(text: str) -> Iterator[tuple[str, str, str]]:
    """Each fenced block as its label, its language and its text. A block may hold blocks."""
    lines, label = iter(split(text)), ""
    for line in lines:
        if not (opening := _FENCE.fullmatch(line)):
            label = line if line.strip() else label
            continue
        body, depth = [], 1
        for inner in lines:
            fence = _FENCE.fullmatch(inner)
            is_ours = fence and len(fence["indent"]) <= len(opening["indent"]) + 3
            if fence and is_ours and fence["marks"].startswith(opening["marks"]):
                depth += 1 if fence["info"].strip() else -1
            if not depth:
                break
            body.append(inner.removeprefix(opening["indent"]) + "\n")
        tag, _, rest = opening["info"].strip().replace(":", " ").partition(" ")
        named = tag if "." in tag else rest
        if body or not depth:
            yield named or label, tag.lower(), "".join(body)
        label = ""


def _search_and_replace(text: str) -> Iterator[tuple[str, str, str]]:
    """Each edit as the line above it, the old text and the new."""
    start = 0
    for edit in _EDIT.finditer(text):
        above = [x for x in split(text[start : edit.start()]) if x.strip("`\t ")]
        above = [x.lstrip("`") for x in above if not re.fullmatch(r"\s*```\w+", x)]
        yield "".join(above[-1:]), _unfenced(edit["old"]), _unfenced(edit["new"])
        start = edit.end()


def _unfenced(part: str) -> str:
    return next(_blocks(part), ("", "", ""))[2] if part.lstrip().startswith("```") else part


def _diff_hunks(text: str) -> Iterator[tuple[str, str, str]]:
    """Each hunk of a unified diff as an edit. Models miscount, so line numbers are ignored."""
    lines, label = [*split(text), "@@"], ""
    starts = [n for n, line in enumerate(lines) if line.startswith("@@")]
    for start, end in pairwise(starts):
        label = lines[start - 1][4:] if lines[start - 1].startswith("+++ ") else label
        rows = []
        for row in lines[start + 1 : end]:
            if row[:1] not in " +-\\" or row.startswith(("--- ", "+++ ")):
                break
            rows.append(row or " ")
        old, new = ("".join(f"{r[1:]}\n" for r in rows if r[0] in marks) for marks in (" -", " +"))
        yield label, old, new


def _replaced(text: str, old: str, new: str, name: str) -> str:
    if not old.strip():
        return text + new
    lines, wanted = split(text), split(old.strip("\n"))
    found = _matches(lines, old)
    count = len(found) or text.count(old.strip())
    if count != 1:
        where = f"matches {count} places in" if count else "is not in"
        advice = "Add the lines around it." if count else "Copy the lines exactly."
        raise Misfit(f"This text to replace {where} {name}:\n{clip(old.strip(), 300)}\n{advice}")
    if not found:
        return text.replace(old.strip(), new.strip())
    # The blank lines around the old text were not matched, so those around the new are not added.
    new = new.removeprefix("\n" * (len(old) - len(old.lstrip("\n"))))
    new = new.removesuffix("\n" * (len(old) - len(old.rstrip("\n")) - 1))
    actual = lines[found[0]]
    if actual.rstrip() != wanted[0].rstrip():  # The model left out or changed the indentation.
        indent = actual[: len(actual) - len(actual.lstrip())]
        new = textwrap.indent(textwrap.dedent(new), indent)
    lines[found[0] : found[0] + len(wanted)] = split(new)
    return "".join(f"{line}\n" for line in lines)


def _matches(lines: list[str], old: str) -> list[int]:
    """Where the old lines start. Indentation is ignored only if nothing matches with it."""
    for trim in (str.rstrip, str.strip):
        have, wanted = list(map(trim, lines)), list(map(trim, split(old.strip("\n"))))
        if found := [n for n in range(len(have)) if have[n : n + len(wanted)] == wanted]:
            return found
    return []
