"""`reflexnb show`: a stored run as text or as a notebook."""

from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.journal import lines
from reflexnb.journal.store import Store
from reflexnb.views import bundle, text


def show(run: str | None, notebook: Path | None) -> int:
    stored = lines.read(Store().find(run))
    if notebook is None:
        print(text.render(stored.state))
        return 0
    import nbformat

    try:
        with notebook.open("x", encoding="utf-8") as file:
            nbformat.write(bundle.as_notebook(stored.events, stored.state), file)
    except OSError as error:
        raise StorageError(
            f"{notebook} was not written: {error.strerror}. Choose another name."
        ) from None
    print(f"Wrote {notebook}")
    return 0
