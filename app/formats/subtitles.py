"""Words and their times, as subtitles, CTM and Praat TextGrids."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import chain, pairwise
from pathlib import Path

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError, suggest
from lipflow.formats.files import check_outputs, outputs_in, replacing
from lipflow.nodes.search.sentence import Sentence, Word


def _stamp(seconds: float, mark: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{thousandths:03}"


def _cue(sentence: Sentence, mark: str) -> str:
    return f"{_stamp(sentence.words[0].start, mark)} --> {_stamp(sentence.words[-1].end, mark)}"


def _srt(name: str, sentences: Sequence[Sentence], end: float) -> str:
    # SRT has no escapes, so what players would take for markup becomes its look-alike.
    plain = str.maketrans("<>{}", "‹›❴❵")
    cues = (f"{_cue(s, ',')}\n{s.text.translate(plain)}\n\n" for s in sentences)
    return "".join(f"{number}\n{cue}" for number, cue in enumerate(cues, 1))


def _vtt(name: str, sentences: Sequence[Sentence], end: float) -> str:
    cues = (f"{_cue(s, '.')}\n{escape(s.text, quote=False)}\n\n" for s in sentences)
    return "WEBVTT\n\n" + "".join(cues)


def _ctm(name: str, sentences: Sequence[Sentence], end: float) -> str:
    recording = "_".join(name.split()).lstrip(";")
    return "".join(
        f"{recording} 1 {w.start:.3f} {w.end - w.start:.3f} {w.word} {w.confidence:.3f}\n"
        for sentence in sentences
        for w in sentence.words
    )


def _textgrid(name: str, sentences: Sequence[Sentence], end: float) -> str:
    tiers = {
        "sentences": [(s.words[0].start, s.words[-1].end, s.text) for s in sentences],
        "words": [(w.start, w.end, w.word) for s in sentences for w in s.words],
    }
    if phones := _phones(sentences):
        tiers["phones"] = [(own.words[0].start, own.words[0].end, own.text) for own in phones]
    end = round(max([end, *(stop for _, stop, _ in tiers["words"])]), 4) or 1
    span = ["xmin = 0", f"xmax = {end}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (tier, said) in enumerate(tiers.items(), 1):
        labels = {round(start, 4): text.replace('"', '""') for start, _, text in said}
        edges = sorted({0, end, *labels, *(round(stop, 4) for _, stop, _ in said)})
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{tier}"', *span]
        lines.append(f"intervals: size = {len(edges) - 1}")
        for index, (start, stop) in enumerate(pairwise(edges), 1):
            lines += [f"intervals [{index}]:", f"xmin = {start}", f"xmax = {stop}"]
            lines.append(f'text = "{labels.get(start, "")}"')
    return "\n".join(lines) + "\n"


_FORMATS = {"srt": _srt, "vtt": _vtt, "ctm": _ctm, "TextGrid": _textgrid}


def _phones(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Each as a sentence of one word."""
    return [
        Sentence((Word(phone.phone, phone.start, phone.end, word.confidence),))
        for sentence in sentences
        for word in sentence.words
        for phone in word.phones
    ]


def word_files(
    clips: list[Clip], folder: str | Path, formats: Iterable[str], with_phones: bool = False
) -> list[dict[Path, bool]]:
    """For each clip, a file in each format, and whether it is for phones.

    Those get their own files, where a format has no tiers. All are checked before any is written.
    """
    suffixes = {suffix.lower(): suffix for suffix in _FORMATS}
    chosen = {name.lower() for name in formats}
    for name in chosen - suffixes.keys():
        raise LipflowError(f"there is no format '{name}'{suggest(name, suffixes)}")
    endings = {f".{suffixes[name]}": False for name in chosen}
    endings |= {f".phones{own}": True for own in endings if with_phones and own != ".TextGrid"}
    columns = [outputs_in(folder, clips, ending) for ending in endings]
    check_outputs(chain(*columns), clips)
    return [dict(zip(files, endings.values())) for files in zip(*columns)]


def save_words(
    path: Path,
    sentences: Sequence[Sentence],
    overwrite: bool = False,
    end: float = 0.0,
    of_phones: bool = False,
) -> None:
    """In the format that the path's suffix names. `end` is that of the recording.

    People correct these files, and most have no room for a seal. So one that differs is kept.
    """
    name, said = (Path(path.stem).stem, _phones(sentences)) if of_phones else (path.stem, sentences)
    with replacing(path) as draft:
        draft.write_text(_FORMATS[path.suffix[1:]](name, said, end), "utf-8", "replace")
        if not overwrite and path.exists() and path.read_bytes() not in (b"", draft.read_bytes()):
            raise LipflowError(
                f"{path}: exists, and says something else; choose another folder, "
                "or give --overwrite"
            )
