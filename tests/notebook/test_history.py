from tests.support.scripts import fenced


def test_a_cell_can_use_earlier_cells(kernel):
    kernel.run("'never sent'")
    kernel.run("[4, 5, 6]  # my numbers")
    number = kernel.value("max(n for n in Out if Out[n] == [4, 5, 6])")
    kernel.script(fenced(f"total, seen = sum(Out[{number}]), len(Out)"))
    cell = f"Compute `total` and `seen` from {{Out[{number}]}}, made by {{In[{number}]}}."
    assert not kernel.run(f"%%reflexion m\n{cell}\nassert (total, seen) == (15, 1)").error
    sent = kernel.value("repr(m.requests)")
    assert "my numbers" in sent
    assert "never sent" not in sent
