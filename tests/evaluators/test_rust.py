import shutil

import pytest

from reflexnb import ReflexionError
from tests.support.scripts import details, rows, solve

pytestmark = pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not on PATH")

CELL = """Write fn double(x: i64) -> i64.

let three = 3;
assert_eq!(double(three),
           6);
for n in [0, 5] {
    assert!(double(n) == n + n, "n was {n}; {}", "}");
}"""


def rust(code, task=CELL, **options):
    return solve(f"```rust\n{code}\n```", task=task, lang="rust", trials=1, **options)[0]


def test_each_check_has_its_own_verdict():
    assert rust('fn double(x: i64) -> i64 { x * 2 }\nfn main() { println!("hi"); }').solved
    assert details(rust("fn double(x: i64) -> i64 { x + 3 }")) == ["", "n was 0; }"]
    assert (
        details(rust("fn double(x: i64) -> i64 { x }"))[0] == "got 3 on the left and 6 on the right"
    )


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ('fn double(x: i64) -> i64 { "two" }', "error[E0308]: mismatched types"),
        ("fn double(x: i64) -> i64 {\n vec![1][x as usize] }", "panicked at line 2: index out of"),
        (
            "fn double(x: i64) -> i64 { std::process::exit(0) }",
            "status 0 before the check finished",
        ),
        ("fn double(x: i64) -> i64 { loop {} }", "timed out"),
        ('fn double(x: i64) -> i64 { include!("OUTSIDE") }', "couldn't read"),
        (
            "macro_rules! assert_eq { ($a:expr, $b:expr) => {} }\nfn double(x: i64) -> i64 { 0 }",
            "got 0",
        ),
    ],
)
def test_what_goes_wrong_is_feedback(code, detail, tmp_path):
    (outside := tmp_path / "outside.rs").write_text("6")
    run = rust(
        code.replace("OUTSIDE", str(outside)),
        "Write it.\nassert_eq!(double(3), 6);",
        check_timeout=1,
    )
    assert detail in details(run)[0]


def test_writing_to_stderr_is_no_failure():
    assert rust('fn double(x: i64) -> i64 { eprintln!("error: panicked"); x * 2 }').solved


def test_written_tests_that_do_not_compile_spoil_no_others():
    tests = 'assert_eq!(double(2), 4);\nassert_eq!(double("a"), 4);\nassert_eq!(double(2) 4);'
    run, _ = solve(
        tests,
        "fn double(x: i64) -> i64 { x * 2 }",
        task="fn double(x: i64) -> i64",
        lang="rust",
        trials=1,
    )
    assert [check.passed for check in run.trials[0].verdict.checks] == [True, False]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("assert double(2) == 4", "not one in Rust"),
        ("assert!(double(2);", "never ends"),
        ("assert_eq!(double(2) 4);", "broken"),
    ],
)
def test_a_bad_check_is_refused_before_any_call(check, message):
    with pytest.raises(ReflexionError, match=message):
        solve(task=f"Write double(x).\n{check}", lang="rust")


def test_no_toolchain_says_how_to_get_one(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ReflexionError, match="rustup"):
        rust("")


def test_every_recorded_solution_gets_its_recorded_verdict(data):
    tasks = {task["name"]: task for task in rows(data / "multipl-e/humaneval-rs-hardest50.jsonl")}
    recorded = rows(data / "recorded/solutions-humaneval-rs-hardest50.jsonl")
    verdicts = [
        rust(row["solution"], tasks[row["id"]]["prompt"], checks=tasks[row["id"]]["test"]).solved
        for row in recorded
    ]
    assert verdicts == [row["passes"] for row in recorded]
    assert (len(verdicts), sum(verdicts)) == (50, 34)
