from reflexnb import Reply, solve
from tests.api.test_steering import RESUME, steer
from tests.support.scripts import HALF_RIGHT, RIGHT, WRONG

SCORES = {"start": 0.1, "lure": 0.5, "dead end": 0.4, "humble": 0.3, "goal": 1.0}


class Maze:
    """Whatever grows from the lure is a dead end. Only the humbler start leads to the goal."""

    def __init__(self):
        self.starts = iter(["lure", "humble"])

    async def complete(self, request):
        said = request.messages[-1].content
        if request.role == "reflector":
            return Reply(text="Try harder.")
        if "Your last attempt:" not in said:
            return Reply(text=next(self.starts))
        return Reply(text="goal" if "attempt:\nhumble" in said else "dead end")


def explore(strategy, **options):
    options = {"trials": 8, **options}
    return solve("Find the way.", model=Maze(), evaluator=SCORES.get, strategy=strategy, **options)


def test_the_tree_backtracks_out_of_a_dead_end_where_the_chain_stays():
    tree, chain = explore("tree"), explore("reflexion")
    path = [(trial.parent, trial.trajectory.answer) for trial in tree.trials]
    assert path == [(None, "lure"), (None, "humble"), (1, "dead end"), (2, "goal")]
    assert (tree.solved, chain.solved, len(chain.trials)) == (True, False, 8)
    assert "Trial 4, from trial 2" in tree._repr_mimebundle_()["text/plain"]


def test_the_search_keeps_to_the_budget_and_resumes_where_it_was():
    run = explore("tree", max_calls=4)
    assert (run.status, run.answer) == ("stopped", "lure")
    assert [trial.parent for trial in run.resume(max_calls=99).trials] == [None, None, 1, 2]


def test_a_fork_grows_from_its_own_trial():
    assert explore("tree").fork(2).resume(trials=1).trials[-1].parent == 2


def test_the_person_chooses_the_branch_and_a_replay_keeps_or_forks_it():
    replies = [HALF_RIGHT, "a", WRONG, "b", RIGHT]
    first, requests, _ = steer(replies, RESUME, RESUME | {"parent": 2}, strategy="tree")
    assert "return x\n" in requests[-1].messages[-1].content
    replayed, _, _ = steer([], RESUME, RESUME, strategy="tree")
    assert (replayed.replayed, replayed.trials[2].parent) == (True, 2)
    forked, _, _ = steer([RIGHT], RESUME, RESUME | {"parent": 1}, strategy="tree")
    assert (forked.start.parent, forked.trials[2].parent) == (first.id, 1)
