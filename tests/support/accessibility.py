"""axe-core, run on one part of a page."""

from axe_playwright_python.base import AXE_SCRIPT

_RUN = "root => axe.run(root, {resultTypes: ['violations']}).then(found => found.violations)"


def serious_violations(locator):
    """Return a line for each element inside `locator` with a serious or critical fault."""
    if not locator.page.evaluate("'axe' in window"):
        locator.page.evaluate(AXE_SCRIPT)
    return [
        f"{rule['id']}: {node['html'][:200]} {' '.join(node['failureSummary'].split())}"
        for rule in locator.evaluate(_RUN)
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
