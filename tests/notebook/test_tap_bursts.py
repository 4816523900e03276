"""A reloaded page sends several shell messages at once, and the tap must get through them all."""

import os

import pytest

from tests.support.kernel import Kernel
from tests.support.scripts import until

HOLD_THE_KERNEL = """
import pathlib, time
from reflexnb.notebook.tap import for_kernel
tap, heard = for_kernel(get_ipython().kernel), []
tap.handlers["ours"] = heard.append
pathlib.Path("holding").touch()
while not pathlib.Path("sent").exists():
    time.sleep(0.01)
time.sleep(0.3)  # So that the whole burst is waiting when the tap first looks.
while not heard:
    tap.poll()
    time.sleep(0.01)
pathlib.Path("heard").touch()
"""


@pytest.mark.parametrize("version", ["installed", "ipykernel6"])
def test_a_click_right_behind_the_question_about_runs_arrives(version, monkeypatch, tmp_path):
    if version == "ipykernel6":
        if "REFLEXNB_TEST_IPYKERNEL6" not in os.environ:
            pytest.skip("REFLEXNB_TEST_IPYKERNEL6 does not name a folder that holds ipykernel 6")
        monkeypatch.setenv("PYTHONPATH", os.environ["REFLEXNB_TEST_IPYKERNEL6"])
    with Kernel() as kernel:
        client = kernel.client
        client.execute(HOLD_THE_KERNEL)
        until((tmp_path / "holding").exists)
        question = client.comm_info(target_name="reflexnb")
        click = {"comm_id": "ours", "data": {"method": "custom", "content": {"type": "hello"}}}
        client.shell_channel.send(client.session.msg("comm_msg", click))
        (tmp_path / "sent").touch()
        until((tmp_path / "heard").exists)
        replies = [client.get_shell_msg(timeout=30) for _ in range(2)]
        assert question in [reply["parent_header"]["msg_id"] for reply in replies]
