"""The real page, in Chromium, whose fake devices play the synthetic talker."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from lipflow import Clip
from lipflow.formats.video import write_clip
from lipflow.synthetic.talker import say
from page_support import CHROMIUM, chromium
from support import ROOT, end_to_end

pytestmark = pytest.mark.skipif(not (CHROMIUM and shutil.which("ffmpeg")), reason="see .ci/run")
expect.set_options(timeout=30_000)


@contextmanager
def running(*words):
    """The command's process, and the address that it prints."""
    command = [sys.executable, "-m", "lipflow", *map(str, words)]
    with subprocess.Popen(
        command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as own:
        try:
            yield own, next(line for line in own.stdout if "http://" in line).split()[-1]
        finally:
            own.kill()


def opened(context, url):
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith((url, "data:", "blob:")) or faults.append(r.url))
    page.goto(url)
    return page, faults


def assert_usable(page):
    found = Axe().run(page).response["violations"]
    assert not [own["id"] for own in found if own["impact"] in ("serious", "critical")], found
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_carer_listens_corrects_and_teaches_by_keyboard_on_a_narrow_screen(avsr_file, tmp_path):
    model, file = shutil.copy(avsr_file, tmp_path / "home.model"), tmp_path / "talk.mp4"
    write_clip(file, end_to_end([say("fan low", 5)], rest=1.5))
    with running("serve", "--model", model) as (server, url), chromium(file, width=320) as context:
        page, faults = opened(context, url.rstrip("/"))
        page.keyboard.press("Tab")
        expect(page.locator("#said")).to_have_text("fan low")
        expect(page.locator("#signs")).to_have_text("Listening Sees a face Hears sound")
        assert_usable(page)
        page.get_by_role("link", name="Phrases").press("Enter")
        page.locator("#new").press_sequentially("<b>Water</b>\n")
        expect(page.locator("#list li").last).to_contain_text("<b>Water</b>")
        assert_usable(page)
        page.get_by_role("button", name="Teach fan low").press("Enter")
        expect(page.locator("#lesson-text")).to_have_text("fan low")
        assert_usable(page)
        page.get_by_role("button", name="Take 3 of fan low").press("Enter", timeout=60_000)
        page.wait_for_function("() => document.querySelector('dialog video')?.videoWidth > 0")
        page.keyboard.press("Escape")
        other, _ = opened(context, url)
        expect(other.locator("#elsewhere")).to_be_visible()
        expect(other.locator("#history li").first).to_contain_text("fan low")
        other.get_by_role("button", name="That was wrong").first.press("Enter")
        expect(other.locator("#history")).to_contain_text("Kept as something to ignore")
        other.get_by_role("link", name="Details").press("Enter")
        expect(other.locator("#graph")).to_contain_text("search")
        assert_usable(other)
        server.send_signal(signal.SIGSTOP)
        expect(other.locator("#stopped")).to_be_visible()
        server.send_signal(signal.SIGCONT)
        expect(other.locator("#stopped")).to_be_hidden()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0 and "Traceback" not in server.stdout.read() and not faults
        expect(other).to_have_title("Stopped · lipflow")


def test_devices_that_are_refused_are_named(tmp_path):
    with running("serve", "--model", tmp_path / "new.model") as (_, url), chromium() as context:
        page, _ = opened(context, url)
        expect(page.locator("#trouble")).to_contain_text("The camera")
        expect(page.locator("#trouble")).to_contain_text("The microphone")
        expect(page.locator("#signs")).to_have_text("Not listening No camera No microphone")


def test_live_shows_the_same_page_on_a_wide_picture_to_the_last_sentence(tmp_path):
    talk = end_to_end([end_to_end([say("fan on")], rest=9), say("music off")])
    # It opens with four still seconds, as frames may be dropped while the browser loads the page.
    wide = np.pad(talk.video[:-9], ((100, 0), (0, 0), (192, 0), (0, 0)), "edge")
    write_clip(file := tmp_path / "talk.mp4", Clip(video=wide))
    model = ROOT / "tests/fixtures/format-1-avsr.model"
    with (
        chromium() as context,
        running("live", "--view", "--model", model, "--camera", file) as own,
    ):
        page, faults = opened(context, own[1])
        expect(page.locator("#said")).to_have_text("fan on")
        box, face = (page.locator(name).bounding_box() for name in ("#mirror", "#overlay rect"))
        middle = (face["x"] + face["width"] / 2 - box["x"]) / box["width"]
        assert middle == pytest.approx(0.25, abs=0.04)  # in a mirror
        expect(page.locator("#history .words")).to_have_text(["music off", "fan on"])
        expect(page.locator("#stopped")).to_be_visible()
        assert not faults
