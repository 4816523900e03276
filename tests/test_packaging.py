import json
import zipfile
from pathlib import Path

import pytest
from hatchling import build

import reflexnb

ROOT = Path(reflexnb.__file__).parent.parent


@pytest.mark.parametrize("make", [build.build_wheel, build.build_editable])
def test_pip_installs_the_whole_extension_with_no_node(make, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PATH", "")
    with zipfile.ZipFile(tmp_path / make(str(tmp_path))) as wheel:
        parts = (
            name.partition("/share/jupyter/labextensions/reflexnb/") for name in wheel.namelist()
        )
        shipped = {inside for *_, inside in parts if inside}
    prebuilt = ROOT / "labextension/prebuilt"
    assert shipped == {
        p.relative_to(prebuilt).as_posix() for p in prebuilt.rglob("*") if p.is_file()
    }
    package = json.loads((prebuilt / "package.json").read_text())
    assert {package["jupyterlab"]["_build"]["load"], "schemas/reflexnb/plugin.json"} <= shipped
