"""`reflexnb show`: a stored run as text or as a notebook."""

from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.journal import lines
from reflexnb.journal.store import Store
from reflexnb.views import bundle, text


def show(run: str | None, notebook: Path | None) -> int:
    stored = lines.read(Store().find(run))
    if notebook is None:
        print(text.render(stored.state))
        return 0
    import nbformat

    content = nbformat.writes(bundle.as_notebook(stored.events, stored.state))
    try:
        notebook.touch(exist_ok=False)
        try:
            notebook.write_text(f"{content}\n", encoding="utf-8")
        except OSError:
            notebook.unlink()  # Half a notebook would block the next try.
            raise
    except OSError as error:
        raise StorageError(
            f"{notebook} was not written: {cause_and_fix(error, 'Choose another name.')}"
        ) from None
    print(f"Wrote {notebook}")
    return 0
