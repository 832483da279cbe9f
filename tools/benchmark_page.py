"""Times the page: real clips through Chromium, teaching twelve phrases, and a long day.

It needs Chromium and ffmpeg. `picture` remakes the README's screenshot.
"""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby, pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from accuracy import DEV, TRAIN, arrays
from datasets import DATA, ROOT, rows, run_parts

sys.path.append(str(ROOT / "tests"))

import lipflow
from english_talker import speak
from lipflow.actions import Actions
from lipflow.commands.serve import Home
from lipflow.formats.manifests import read_manifests
from lipflow.formats.video import write_clip
from lipflow.page.station import Station
from lipflow.reports.statistics import word_errors
from page_support import Carer, chromium, chunk_message, frame_message
from support import end_to_end

HOURS = 8
# Notes when each loud chunk was sent, and when each sentence is shown, on the page's own clock.
STOPWATCH = """
window.sent = []; window.shown = [];
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  const head = message.buffer && new DataView(message.buffer), rate = head?.getUint32(8, true);
  if (rate) sent.push([head.getFloat64(0, true), rate, [...new Int16Array(message.buffer, 12)]]);
  send.call(this, message);
};
const note = ({addedNodes}) =>
  shown.push([performance.now() / 1000, addedNodes[0].children[1].textContent]);
addEventListener("load", () => new MutationObserver(changes => changes.forEach(note))
  .observe(document.getElementById("history"), {childList: true}));
"""


@contextmanager
def page_of(clip, script="", **options):
    with TemporaryDirectory() as folder:
        write_clip(file := Path(folder) / "clip.mp4", clip)
        words = [sys.executable, "-m", "lipflow", "serve", "--model", f"{folder}/home.model"]
        with chromium(file, **options) as context:
            context.add_init_script(script)
            began = time.monotonic()
            with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
                try:
                    page = context.new_page()
                    page.goto(server.stdout.readline().strip())
                    yield page, began
                finally:
                    server.terminate()


def typed(page, phrases):
    page.get_by_role("link", name="Phrases").click()
    for phrase in phrases:
        page.locator("#new").fill(phrase)
        page.keyboard.press("Enter")
        page.get_by_role("button", name=f"Teach {phrase}").wait_for()
    page.get_by_role("link", name="Listen").click()


def picture(_):
    phrases = ["Wake me in fifteen minutes", "Turn the garden light off", "I need some water"]
    clip = end_to_end([speak(1, size=384), speak(0, size=384)], rest=1)
    wide = np.pad(clip.video, ((0, 0), (0, 0), (64, 64), (0, 0)), "edge")
    with page_of(replace(clip, video=wide)) as (page, began):
        typed(page, phrases)
        page.locator("#history li").first.wait_for()
        print(f"from the command to a typed phrase understood: {time.monotonic() - began:.1f} s")
        page.locator("#history li").nth(2).wait_for()
        page.wait_for_timeout(400)
        page.screenshot(path=ROOT / "docs/page.png")


def browser(_):
    """A sentence's end is where `recognize` puts it, in the sound that the page sent."""
    listed = read_manifests(DEV)[::10]
    clips = [arrays(clip) for clip in listed]
    whole = end_to_end(
        [replace(clips[0], audio=0 * clips[0].audio, video=0 * clips[0].video), *clips]
    )
    with page_of(whole, STOPWATCH) as (page, _):
        page.wait_for_timeout(1000 * len(whole.video) / 25 + 1500)
        sent, shown = json.loads(page.evaluate("JSON.stringify([sent, shown])"))
    chunks = [np.array(samples, "i2") for *_, samples in sent]
    starts = np.cumsum([0, *map(len, chunks[:-1])]) / sent[0][1]
    heard = lipflow.recognize(lipflow.Clip(audio=np.concatenate(chunks), rate=sent[0][1]))
    ends = np.interp([own.end for own in heard.sentences], starts, [own[0] for own in sent])
    delays = [at - ends[abs(ends - at).argmin()] for at, _ in shown]
    expected = [word for result in lipflow.recognize(listed) for word in result.text.split()]
    differing = word_errors(expected, " ".join(text for _, text in shown).split())
    print(f"{len(shown)} sentences; {len(differing)} words differ from recognize's", end="; ")
    print(f"delays from {min(delays):.2f} to {max(delays):.2f} s")


@contextmanager
def carer_at(folder):
    home, carer = Home(Path(folder) / "home.model"), Carer()
    with closing(Station(home.book(), home.load, home.course, Actions(), carer.now)) as station:
        yield carer.at(station)


def teaching(_):
    """Twelve phrases are the openings of GRID's sentences. It goes on listening as it learns."""
    starts = {}
    for row in rows("grid/word-times.csv"):
        starts.setdefault(DATA / "grid" / row["path"], []).append(round(25 * float(row["start"])))
    clips = [c for c in read_manifests(TRAIN) if c.words[0] != "set"]
    by_text = groupby(sorted(clips, key=lambda c: c.words[:2]), lambda c: " ".join(c.words[:2]))
    takes = {text: list(own)[:36:9] for text, own in by_text}

    def mouthed(clip):
        verb, _, third, *_ = starts[clip.path]
        film = arrays(clip).video[max(0, verb - 7) : third + 1]
        film = np.pad(film, ((25, 25), (0, 0), (0, 0)), "edge")  # so a cut is no part of a take
        return replace(clip, video=np.repeat(film[..., None], 3, 3), path=None)

    films = [[mouthed(own[turn]) for own in takes.values()] for turn in range(4)]
    with TemporaryDirectory() as folder, carer_at(folder) as carer:
        for text in takes:
            carer.do("add", text=text)
        carer.do("teach", text="")
        for film in (film for turn in films[:3] for film in turn):
            carer.play(film)
        while carer.state()["lesson"]:
            time.sleep(0.05)
        began = time.monotonic()
        while not (training := carer.state()["training"]).get("ready") and "fault" not in training:
            carer.play(replace(films[3][0], video=films[3][0].video[:5]))
            time.sleep(0.18)
        print(f"from the last take to ready: {time.monotonic() - began:.1f} s")
        right = sum(carer.play(film) == [text] for film, text in zip(films[3], takes))
        print(f"a fourth take is right for {right} of {len(takes)}")


def minute(clip):
    """Times and untimed messages. The face then rests, at 5 frames a second to save time."""
    frames = [frame_message(0, np.dstack([own] * 3))[8:] for own in clip.video]
    order = [*range(len(frames)), *np.resize([*range(6), *range(4, 0, -1)], 1500 - len(frames))]
    sound = np.append(clip.audio, np.random.default_rng(0).normal(0, 1e-3, 960_000))
    ticks = [*range(100), *range(100, 1500, 5), 1500]
    for tick, following in pairwise(ticks):
        yield tick / 25, frames[order[tick]]
        yield tick / 25, chunk_message(0, sound[640 * tick : 640 * following])[8:]


def day(_):
    """Under a simulated clock, a GRID command comes each minute."""
    messages = list(minute(arrays(read_manifests(DEV)[0])))
    with TemporaryDirectory() as folder, carer_at(folder) as carer:
        history = carer.station.history.entries
        for hour in range(HOURS):
            began, delays = time.process_time(), []
            for number, (second, message) in product(range(60), messages):
                carer.time, before = 3600 * hour + 60 * number + second, len(history)
                carer.station.receive(carer.tab, np.float64(carer.time).tobytes() + message)
                if len(history) > before:
                    delays.append(second)
                    carer.state()
            print(
                f"hour {hour + 1}: {len(delays)} sentences, at most {max(delays):.2f} s into their",
                f"minute; {time.process_time() - began:.0f} s of a core;",
                f"{psutil.Process().memory_info().rss / 1e6:.0f} MB",
            )


if __name__ == "__main__":
    run_parts(__doc__, picture, browser, teaching, day)
