"""Programs that sentences run."""

import json
import sys
from queue import SimpleQueue

import pytest

from lipflow import LipflowError, Sentence, Word
from lipflow.actions import Actions
from lipflow.formats.video import write_clip
from lipflow.synthetic.talker import say
from support import ROOT, command

ECHO = [sys.executable, "-c", "import sys; open('ran', 'a').write(repr(sys.argv[1:]))"]


def sentence(text, rule=None, **slots):
    return Sentence(tuple(Word(word, 0, 1, 1) for word in text.split()), rule=rule, slots=slots)


@pytest.fixture
def act(tmp_path):
    """Takes sentences under some actions, and gives the stages that are reported, as they come."""

    def act(actions, *sentences):
        (tmp_path / "actions.yaml").write_text(json.dumps(actions))
        doer, reports = Actions(tmp_path / "actions.yaml"), SimpleQueue()
        for own in sentences:
            doer.take(own, lambda *report: reports.put(report))
        return lambda: reports.get(timeout=20)

    return act


def test_slots_arrive_as_text_and_no_shell_reads_them(act, tmp_path):
    hostile = "a b; touch $HOME/x {text}"
    said = sentence("dim it", "dim", level=hostile)
    report = act({"<dim>": [*ECHO, "--to={level}", "{text}", "*"]}, sentence("other"), said)
    assert [report()[0], report()[0]] == ["running", "done"]
    assert (tmp_path / "ran").read_text() == repr([f"--to={hostile}", "dim it", "*"])


def test_saying_it_again_confirms_and_anything_else_cancels(act, tmp_path):
    said = map(sentence, ["call", "no", "call", "call"])
    report = act({"Call!": {"run": ECHO, "confirm": True}}, *said)
    assert [report()[0] for _ in range(5)] == ["asking", "cancelled", "asking", "running", "done"]
    assert (tmp_path / "ran").read_text() == "[]"


def test_slow_and_failing_programs_are_reported_and_hold_nothing_up(act):
    slow = {"run": [sys.executable, "-c", "import time; time.sleep(60)"], "timeout": 3}
    failing = [sys.executable, "-c", "raise SystemExit('no lamp')"]
    report = act({"wait": slow, "fail": failing}, sentence("wait"), sentence("fail"))
    *_, first, second = (report()[1] for _ in range(4))
    assert first.endswith("status 1: no lamp") and second.endswith("stopped after 3 s")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("on: echo hi | wall", "give a list"),
        ("on: [no-such-program]", "there is no program"),
        ("on: {run: [echo], confrim: yes}", "did you mean 'confirm'"),
        ("on: {run: [echo], timeout: soon}", "timeout"),
        ("Off!: [echo]", "has an action already"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "a.yaml").write_text(f"off: [echo, 007]\n{line}\n")
    with pytest.raises(LipflowError, match=rf"a\.yaml:2: .*{message}"):
        Actions(tmp_path / "a.yaml")


def test_live_acts_and_keeps_its_output_clean(tmp_path):
    write_clip(tmp_path / "a.mp4", say("fan on"))
    (tmp_path / "a.yaml").write_text(f"fan on: {json.dumps(ECHO)[:-1]}, 007]")
    model = ROOT / "tests/fixtures/format-1-avsr.model"
    result = command(
        "live", "--model", model, "--camera", "a.mp4", "--actions", "a.yaml", cwd=tmp_path
    )
    assert result.stdout == "fan on\n" and (tmp_path / "ran").read_text() == "['007']"
