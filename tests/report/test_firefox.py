"""The page in Firefox, with real keys, clicks and taps. It needs marionette_driver, from PyPI."""

import shutil
from xml.etree import ElementTree

import pytest

from geneloom.report.page import write_report
from made_up_run import make_run

driver = pytest.importorskip("marionette_driver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")


@pytest.fixture
def firefox(tmp_path):
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = driver.marionette.Marionette(
        bin=FIREFOX,
        headless=True,
        prefs=downloads,
        gecko_log=str(tmp_path),
        workspace=str(tmp_path),
    )
    browser.start_session()
    yield browser
    browser.cleanup()


def test_a_reader_in_firefox(firefox, tmp_path, cpu):
    names = [f"S{n}" for n in range(30)], [f"gene_{n}" for n in range(120)]
    write_report(tmp_path, cpu, **make_run(tmp_path, cpu, *names, 90))
    firefox.set_window_rect(width=1280, height=900)
    firefox.navigate((tmp_path / "report.html").as_uri())
    enter, until = driver.keys.Keys.ENTER, driver.wait.Wait(firefox, timeout=30).until

    def find(selector):
        return firefox.find_element("css selector", selector)

    def text(selector):
        return find(selector).get_property("textContent")

    find("#node-search").send_keys("g__Genus2" + enter)
    assert text("#node-panel h4").startswith("Genus2 (")
    find("#node-panel .entry button + button").click()
    assert len(firefox.find_elements("css selector", "#edge .points circle")) == 29

    find("#fate th:nth-child(2) button").send_keys(enter)
    assert text("#fate tbody tr:nth-child(2) td:nth-child(2)") == "25.0%"
    find("#one-search").send_keys("s12")
    assert text("#one-facts h4") == "S12"

    plot = find("#composition .plot")
    firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", [plot])
    finger = firefox.actions.sequence("pointer", "finger", {"pointerType": "touch"})
    finger.pointer_move(0, -50, origin=plot).pointer_down().pointer_up().perform()
    until(lambda _: find("#to-sample").is_displayed())
    assert text("#one-facts h4") in text("#tip")

    find("#sample-colour").send_keys("batch")
    assert text("#ordination .legend text") == "batch"
    for away in (find("nav a").click, lambda: firefox.navigate("about:blank")):
        away()
        firefox.go_back()
        assert find("#sample-colour").get_property("value") == text("#ordination .legend text")

    for button in firefox.find_elements("css selector", "#graph > .save button"):
        button.click()
    saved = [tmp_path / "network.svg", tmp_path / "network.png"]
    until(lambda _: all(path.exists() and path.stat().st_size for path in saved))
    assert "confident edges" in ElementTree.parse(saved[0]).getroot().itertext()
    assert saved[1].read_bytes().startswith(b"\x89PNG")
