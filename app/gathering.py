"""Writes a manifest for a folder of clips."""

from collections import defaultdict
from pathlib import Path

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError, read_text
from lipflow.manifests import write_manifest
from lipflow.progress import note

_VIDEO = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv", ".mts", ".3gp"}
_SOUND = {".aac", ".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}


def manifest(folder: str | Path, output: str | Path | None = None) -> Path:
    """From GRID's .align files if there are any, or else from a folder for each phrase.

    It is manifest.csv in the folder unless `output` says otherwise, and replaces nothing.
    """
    root = Path(folder)
    if not root.is_dir():
        raise LipflowError(f"{folder}: there is no such folder")
    path = Path(output or root / "manifest.csv")
    if path.exists():
        raise LipflowError(f"{path}: it exists already; remove it, or give another name with -o")
    files = sorted(
        f for f in root.rglob("*") if not any(p[0] == "." for p in f.relative_to(root).parts)
    )
    aligns = defaultdict(list)
    for file in files:
        if file.suffix.lower() == ".align":
            aligns[file.stem].append(file)
    videos = {f.with_suffix("") for f in files if f.suffix.lower() in _VIDEO}
    sounds = {f.with_suffix(""): f for f in files if f.suffix.lower() in _SOUND}
    media = [
        f
        for f in files
        if f.suffix.lower() in _VIDEO
        or (f.suffix.lower() in _SOUND and f.with_suffix("") not in videos)
    ]
    clips = []
    for file in media:
        folders = file.relative_to(root).parts[:-1]
        sound = sounds.get(file.with_suffix("")) if file.suffix.lower() in _VIDEO else None
        if file.stem in aligns:
            clips.append(
                Clip(file, _aligned_text(aligns[file.stem][0]), "".join(folders[-1:]), audio=sound)
            )
        elif folders and not aligns:
            clips.append(
                Clip(file, folders[-1].replace("_", " "), "".join(folders[-2:-1]), audio=sound)
            )
    if not clips:
        raise LipflowError(
            f"{folder}: found no clips in folders named by phrase, and none with .align files"
        )
    if len(clips) < len(media):
        note(f"left out {len(media) - len(clips)} clips whose words are not known")
    write_manifest(path, clips)
    return path


def _aligned_text(file: Path) -> str:
    """GRID's names spell their sentences, so any talker's file of that name will do."""
    words = [line.split()[-1] for line in read_text(file, 1_000_000).splitlines() if line.strip()]
    return " ".join(word for word in words if word not in ("sil", "sp"))
