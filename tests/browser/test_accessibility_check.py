import pytest

from tests.support.accessibility import serious_violations

pytestmark = pytest.mark.browser


def test_it_finds_faults_inside_the_locator_and_nowhere_else(page):
    page.set_content(
        '<div id="bad"><button></button><p style="color:#ccc">Faint</p></div>'
        '<div id="good"><button>Named</button></div>'
    )
    found = serious_violations(page.locator("#bad"))
    assert sorted(line.split(":")[0] for line in found) == ["button-name", "color-contrast"]
    assert serious_violations(page.locator("#good")) == []
