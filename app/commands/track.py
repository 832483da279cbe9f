"""Face, eyes and lips, frame by frame."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal, NamedTuple
from weakref import finalize

from lipflow.clips import Clip, ClipLike, as_clips
from lipflow.each_face import each_face, tracker_of
from lipflow.flow.errors import LipflowError, suggest
from lipflow.flow.scheduler import joined
from lipflow.flow.wiring import Port
from lipflow.formats.crops import CROP, CropWriter, write_sound
from lipflow.formats.files import check_outputs, outputs_in, spare
from lipflow.formats.frame_csv import is_frame_csv, saving_csv
from lipflow.formats.praat import MEASURES, SUFFIX, TIER, write_tiers
from lipflow.formats.seals import is_sealed
from lipflow.formats.video import video_file
from lipflow.library import GraphLike, Settings, read_settings
from lipflow.model import Model, open_graph
from lipflow.nodes.io.decoding import DamagedFile
from lipflow.nodes.kinds import CONTOUR, FEATURES, IMAGE, SOUND, VIDEO_RATE, VISIBILITY
from lipflow.parallel.spread import over_clips
from lipflow.playback import failure, run_clip
from lipflow.reports.frames import KINDS, Frame, frames_of
from lipflow.reports.overlay import OVERLAY, check_overlay, write_overlay

_EYES_MM = (30, 90)  # from an infant's to past any adult's
PRESETS = ("auto-avsr", "av-hubert")
# Both put a mean face with 54.3 pixels between its eyes on points averaged over 12 frames.
_AS_IN_LRS = {"mouth.size": 96, "mouth.span": 96 / 54.3, "mouth.settling": 0.25}


class _Job(NamedTuple):
    clip: Clip
    crop: Path | None
    sound: Path | None
    tiers: tuple[Path, ...] | None
    rate: float | None


def track(clips: ClipLike | Iterable[ClipLike], **options: Any) -> Iterator[Frame]:
    """A dictionary for each frame, as `track --json` prints it, or one with a file's `error`.

    The options are those of `track_all`. Any files asked for are written before this returns.
    """
    frames = track_all(clips, **options)
    if not any(options.get(output) for output in ("csv", "crops", "overlay", "praat")):
        return frames
    spool = TemporaryFile("w+")  # noqa: SIM115, as it lives as long as the result
    spool.writelines(f"{json.dumps(frame)}\n" for frame in frames)  # a corpus's would fill memory
    spool.seek(0)
    replay = (json.loads(line) for line in spool)
    finalize(replay, spool.close)
    return replay


def track_all(
    clips: ClipLike | Iterable[ClipLike],
    *,
    csv: str | Path | None = None,
    crops: str | Path | None = None,
    overlay: str | Path | None = None,
    praat: str | Path | None = None,
    preset: str | None = None,
    crop_rate: float | None = None,
    overwrite: bool = False,
    faces: Literal["talker", "all"] = "talker",
    eyes_mm: float | None = None,
    lips: bool = False,
    graph: GraphLike | Model | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: bool = False,
) -> Iterator[Frame]:
    """The files asked for are written as the frames are taken, and are whole once all have been.

    They replace only what an earlier run wrote, unless told to `overwrite`. Where only crops are
    asked for, `lips` are not measured by default. `eyes_mm`, between the pupils, adds millimetres.
    Crops keep their frames' times, unless given a `crop_rate` or a `preset`, which adds sound too.
    """
    settings, everyone = read_settings(settings), faces == "all"
    usual = _usual_graph(settings) if lips or csv or overlay or praat or not crops else "crops"
    if preset:
        settings, crop_rate = _preset(preset, bool(crops)) | settings, crop_rate or VIDEO_RATE
    model, listed = open_graph(graph or usual, settings, plugins), as_clips(clips)
    ports = _ports(model, bool(crops))
    if faces not in ("talker", "all"):
        raise LipflowError(f"faces must be talker or all, not '{faces}'")
    if everyone and tracker_of(model) and (crops or praat):
        raise LipflowError("crops and tiers are of the talker, so they cannot go with all faces")
    if eyes_mm is not None and not _EYES_MM[0] <= eyes_mm <= _EYES_MM[1]:
        raise LipflowError(
            "the distance between the eyes must be from {} to {} mm".format(*_EYES_MM)
        )
    if overlay:
        check_overlay(Path(overlay), listed)
    crop_files = outputs_in(crops, listed, ".mp4") if crops else []
    sounds = outputs_in(crops, listed, ".wav") if crops and preset else []
    tiers = [outputs_in(praat, listed, f".{own}{SUFFIX}") for own in MEASURES] if praat else []
    check_outputs([csv, overlay, *crop_files, *sounds, *chain(*tiers)], [graph, *listed])
    if not overwrite:
        _spare_all(csv, overlay, {CROP: crop_files + sounds, TIER: list(chain(*tiers))})
    rows = zip_longest(listed, crop_files, sounds, zip(*tiers))
    work, title = [_Job(*row, crop_rate) for row in rows], "tracking" if progress else ""
    shared = model, ports, overlay, everyone, eyes_mm
    frames = over_clips(_track, work, shared, jobs, cluster, title)
    return saving_csv(frames, csv) if csv else frames


def _preset(name: str, cropping: bool) -> dict[str, Any]:
    if name.lower() not in PRESETS:
        raise LipflowError(f"there is no preset '{name}'{suggest(name, PRESETS)}")
    if not cropping:
        raise LipflowError("a preset is for crops: give --crops FOLDER")
    return _AS_IN_LRS


def _usual_graph(settings: dict[str, Any]) -> str:
    """Settings for the templates' nodes ask for lips by templates."""
    nodes = {key.partition(".")[0] for key in settings}
    return "track-templates" if nodes & {"archetype", "contour"} else "track"


def _ports(model: Model, cropping: bool) -> dict[str, Port]:
    """An output for each column, by its kind. Of several, the one furthest down the graph."""
    order = list(model.steps)
    outputs = sorted(model.outputs.values(), key=lambda port: order.index(port.node))
    inner = [port for port, stream in model.streams.items() if stream.kind == VISIBILITY]
    by_kind = {
        model.streams[port].kind: port
        for port in (*inner, *outputs)  # not every front end has that, so graphs do not list it
        if model.streams[port].kind != FEATURES or _measures_lips(model, port)
    }
    ports = {column: by_kind[kind] for column, kind in KINDS.items() if kind in by_kind}
    if not (ports.keys() - {"visibility"} or cropping):
        raise LipflowError("track needs a graph with a box, eyes, point or contour as an output")
    if cropping and IMAGE not in by_kind:
        raise LipflowError("crops need a graph with an image as an output")
    return ports | ({"image": by_kind[IMAGE]} if cropping else {})


def _measures_lips(model: Model, port: Port) -> bool:
    """Whether these features are a height and a width, taken from a contour."""
    inputs = [model.streams[wire].kind for wire in model.steps[port.node].wires.values()]
    return model.streams[port].shape == (2,) and CONTOUR in inputs


def _spare_all(csv: str | Path | None, overlay: str | Path | None, sealed: dict[str, list]) -> None:
    if csv:
        spare(csv, "table of frames", is_frame_csv)
    if overlay:
        spare(overlay, OVERLAY, partial(is_sealed, purpose=OVERLAY))
    for purpose, files in sealed.items():
        for file in files:
            spare(file, purpose, partial(is_sealed, purpose=purpose))


def _track(
    job: _Job,
    model: Model,
    ports: dict[str, Port],
    overlay: str | Path | None,
    everyone: bool,
    eyes_mm: float | None,
) -> Iterator[Frame]:
    clip, wanted = job.clip, (model, ports, eyes_mm)
    drawn: list[Frame] = []
    error, seen = None, False
    try:
        try:
            for frame in _everyone(clip, *wanted) if everyone else _talker(job, *wanted):
                seen = True
                drawn += [frame] if overlay or job.tiers else []
                yield frame
        except DamagedFile as damage:
            error = str(damage)
        if not (seen or error):
            raise LipflowError(f"{clip.name}: it has no picture")
        if overlay and drawn:
            write_overlay(Path(overlay), clip, drawn)
        if job.tiers and drawn:
            write_tiers(job.tiers, drawn)
        if job.sound and not error:
            port = next(port for port, stream in model.streams.items() if stream.kind == SOUND)
            heard = (fresh[port] for fresh in run_clip(model, clip, [port]) if port in fresh)
            write_sound(job.sound, heard, clip.start)
    except LipflowError as raised:
        error = failure(clip, raised)
    if error:
        yield {"file": clip.name, "error": error}


def _talker(
    job: _Job, model: Model, ports: dict[str, Port], eyes_mm: float | None
) -> Iterator[Frame]:
    clip, crops, damage = job.clip, None, None
    with ExitStack() as stack:
        try:
            for blocks in joined(run_clip(model, clip, ports.values(), "lips"), ports):
                if job.crop and not crops:
                    video = stack.enter_context(video_file(job.crop, quality=12, purpose=CROP))
                    crops = CropWriter(video, clip.start, job.rate, fills=bool(job.sound))
                if crops:
                    crops.add(blocks["image"])
                yield from frames_of(clip.name, blocks, eyes_mm)
        except DamagedFile as raised:  # what was read is still saved
            damage = raised
        if crops:
            crops.finish()
    if damage:
        raise damage


def _everyone(
    clip: Clip, model: Model, ports: dict[str, Port], eyes_mm: float | None
) -> Iterator[Frame]:
    """A frame in which nobody is seen is given once, with nothing found."""
    for faces, results in each_face(model, clip, ports):
        found = {
            (number, frame["time"]): frame
            for number, blocks in results.items()
            for frame in (frames_of(clip.name, blocks, eyes_mm) if blocks else ())
        }
        for empty, seen in zip(frames_of(clip.name, {"faces": faces}, eyes_mm), faces.values):
            for number, _, speaking in seen or [(None, None, None)]:
                frame = found.get((number, empty["time"]), empty)
                yield frame | {"number": number, "speaking": speaking}
