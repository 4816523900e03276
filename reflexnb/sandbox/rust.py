"""Compiles a Rust solution together with its checks, and runs each check as a process."""

import os
import re
import subprocess
import sys
from pathlib import Path

from reflexnb.sandbox.jobs import Check, Job, Outcome
from reflexnb.sandbox.showing import shorten

_FINISHED = "reflexnb-check-finished"
_ERROR = re.compile(r"^error(?!: aborting).*?(?=^error|^For more|^Some errors|\Z)", re.M | re.S)
_PANIC = re.compile(r"panicked at (\w+)\.rs:(\d+):\d+:\n(.*?)(?:\nnote: run with|\Z)", re.DOTALL)


def compile_all(job: Job) -> Outcome:
    # The checks come first, so that no macro of the solution's can stand in for `assert!`.
    solution = re.sub(r"\bfn main\b", "fn unused_main", job.code or "")
    program = f"mod checks; {solution}\nfn main() {{ checks::run() }}\n"
    Path("solution.rs").write_text(program, "utf-8")
    arms = "".join(f"{n} => {{\n{_body(check)}\n}}\n" for n, check in enumerate(job.checks))
    Path("checks.rs").write_text(
        f"use super::*;\n{job.given}\npub fn run() {{\n"
        "match ::std::env::args().nth(1).unwrap().parse::<usize>().unwrap() {\n"
        f'{arms}_ => {{}}\n}}\n::std::fs::write("{_FINISHED}", "").unwrap();\n}}\n',
        "utf-8",
    )
    command = [job.compiler, "--edition=2021", "-Awarnings", "-Cdebuginfo=0", "-Ccodegen-units=1"]
    built = _run([*command, "solution.rs", *(["--emit=metadata"] if job.code is None else [])])
    errors = [error.strip() for error in _ERROR.findall(built.stderr)]
    if job.code is None:  # With no solution, only syntax errors (no error code) matter.
        errors = [error for error in errors if error.startswith("error:")]
        return Outcome(status="broken" if errors else "passed", detail=shorten("".join(errors[:1])))
    if built.returncode == 0:
        return Outcome(status="passed")
    detail = shorten("\n".join(errors[:3]) or built.stderr, 2000).replace("mod checks; ", "")
    if "linker `cc`" in built.stderr or "linking with" in built.stderr:
        return Outcome(status="broken", detail=f"rustc could not link; is `cc` installed? {detail}")
    return Outcome(status="failed", detail=f"it does not compile:\n{detail}")


def run_check(number: int) -> Outcome:
    Path(_FINISHED).unlink(missing_ok=True)
    ran = subprocess.run(["./solution", str(number)], stderr=subprocess.PIPE, check=False)
    stderr = ran.stderr.decode(errors="replace")
    if ran.returncode == 0 and os.path.exists(_FINISHED):  # Output could be faked.
        sys.stderr.write(stderr)
        return Outcome(status="passed")
    if not (panic := _PANIC.search(stderr)):
        how = f"the program ended with status {ran.returncode} before the check finished"
        return Outcome(status="failed", detail=f"{how}\n{shorten(stderr.strip())}".strip())
    message = shorten(panic[3].strip())
    if panic[1] != "checks":
        return Outcome(status="failed", detail=f"panicked at line {panic[2]}: {message}")
    if sides := re.fullmatch(
        r"assertion `left == right` failed\n +left: (.*)\n +right: (.*)", message
    ):
        message = f"got {sides[1]} on the left and {sides[2]} on the right"
    return Outcome(status="failed", detail=message)


def _body(check: Check) -> str:
    test = re.match(r"#\[test\]\s*(#\[should_panic.*\]\s*)?fn (\w+)", check.source)
    if not test:
        return f"{check.setup}\n{check.source}"
    function = check.source[test.start(2) - len("fn ") :]
    must_panic = f'assert!(::std::panic::catch_unwind({test[2]}).is_err(), "it did not panic");'
    return f"{function}\n{must_panic if test[1] else f'let () = {test[2]}();'}"


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
