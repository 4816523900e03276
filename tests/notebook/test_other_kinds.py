from tests.support.scripts import CELL, RIGHT, TASK, WRONG, fenced

TESTS = "assert double(2) == 4\nassert double(5) == 11"


def test_names_on_the_magic_line_become_objects(kernel):
    kernel.run(
        "import sqlite3\nconn = sqlite3.connect(':memory:')\npages = {'A': 'Text.'}\n"
        "def query(sql):\n    return conn.execute(sql).fetchone()\nasync def other(): pass"
    )
    kernel.script("Action: query[select 6 * 7]", "Action: Search[text]", "Answer: 42")
    cell = "%%reflexion m --tools query,other --docs pages --expect 42 --out run\nWhat is it?"
    assert not kernel.run(cell).error
    assert kernel.value("[s.observation for s in run.trials[0].trajectory.steps]") == [
        "(42,)",
        "A: Text.",
    ]
    assert not kernel.run(cell).error
    assert kernel.value("run.replayed")
    assert "Did you mean query?" in kernel.run(cell.replace("query,", "qeury,")).error


def test_a_variable_wins_over_a_built_in_word_only_if_it_has_the_right_type(kernel):
    kernel.script("look", "look")
    cell = "%%reflexion m --env shop --max-steps 1 --trials 1 --keep-going --out run\n"
    kernel.run("shop = 'a string'")
    kernel.run(cell)
    assert "search[" in kernel.value("run.trials[0].trajectory.opening")
    kernel.run(
        "class S:\n    reset = lambda s: 'Mine.'\n    step = lambda s, a: ('', 1, True)\nshop = S()"
    )
    kernel.run(cell)
    assert kernel.value("run.trials[0].trajectory.opening") == "Mine."


def test_binding_works_on_a_copy_of_a_database(kernel):
    kernel.run("import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t(n)')")
    kernel.script(fenced("db.execute('drop table t')\ntotal = 1"))
    assert not kernel.run("%%reflexion m\nCompute `total` from {db}.\nassert total == 1").error
    assert kernel.value("db.execute('select * from t').fetchall()") == []


def test_the_person_judges_and_says_why(kernel):
    kernel.script("Roses.", "A lesson.", "Violets.")
    cell = "%%reflexion m --evaluator human --out run\nName a flower."
    assert not kernel.run(cell, ["maybe", "n", "Too red.", "y"]).error
    assert "Too red." in kernel.value("m.requests[1].messages[-1].content")
    assert not kernel.run(cell).error  # Their verdicts replay with nobody there.
    assert kernel.value("(run.answer, run.trials[1].verdict.source)") == ("Violets.", "you")


def test_dropping_a_wrong_test_solves_the_run_with_no_further_trial(kernel):
    kernel.script(TESTS, RIGHT, "A lesson.")
    cell = f"%%reflexion m --pause --out run\n{TASK}"
    result = kernel.run(
        cell, ["test 2 assert double(5) =", "", "drop 2", "assert double(1) == 2", ""]
    )
    assert "is not a test that can run" in result.printed
    for _ in range(2):
        checks = kernel.value("[(c.check, c.author) for t in run.trials for c in t.verdict.checks]")
        assert checks == [("assert double(2) == 4", "model"), ("assert double(1) == 2", "person")]
        assert kernel.value("double(4)") == 8
        assert not kernel.run(cell).error


def test_fix_offers_a_repaired_cell_and_does_not_run_it(kernel):
    kernel.run("prices = [1, 2]")
    assert "NameError" in kernel.run("prices.append(3)\ntotal = sum(price)\nassert total > 2").error
    repaired = "prices.append(3)\ntotal = sum(prices)\nassert total > 2"
    kernel.script(fenced("total = 0"), "A lesson.", fenced(repaired))
    result = kernel.run("%reflexion fix m")
    assert (result.error, result.offered) == ("", [repaired])
    assert "name 'price' is not defined" in kernel.value("m.requests[0].messages[-1].content")
    assert (
        "assert total > 2" in kernel.value("m.requests[1].messages[-1].content").split("failed")[-1]
    )
    assert kernel.value("(prices, 'total' in globals())") == ([1, 2, 3], False)


def test_fix_takes_a_syntax_error_too(kernel):
    kernel.run("x = (1,")
    kernel.script(fenced("x = (1,)"))
    assert kernel.run("%reflexion fix m").offered == ["x = (1,)"]


def test_the_library_and_an_ablation_from_the_line_magic(kernel):
    kernel.script(WRONG, "Multiply.", RIGHT, *[RIGHT, WRONG] * 3)
    kernel.run(f"%%reflexion m --out run\n{CELL}")
    printed = kernel.run(f"%reflexion ablate {kernel.value('run.id')} 2 1").printed
    assert printed.index("should take 6 calls") < printed.index("3 of 3 times. Without it, 0 of 3")
    id_, text = kernel.run("%reflexion library multiply").printed.split()[:2]
    assert text == "Multiply."
    kernel.run(f"%reflexion forget {id_}")
    assert kernel.run("%reflexion library").printed == "The library is empty.\n"
