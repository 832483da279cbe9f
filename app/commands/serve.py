"""One page that listens, takes phrases, teaches the lips and acts."""

import shutil
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from platformdirs import user_data_path

from lipflow.actions import Actions
from lipflow.capture.take_folder import FEWEST_TAKES, TakeFolder
from lipflow.commands.enroll import cross_validated, look_alikes
from lipflow.commands.train import train
from lipflow.formats.files import check_outputs, replacing
from lipflow.library import Settings, read_settings
from lipflow.model import GrammarLike, Model
from lipflow.nodes.english.pronouncing import pronounce
from lipflow.nodes.search.decoder import Decoder
from lipflow.page.phrase_book import MOST_PHRASES, PhraseBook
from lipflow.page.schooling import Course, News
from lipflow.page.server import PageServer
from lipflow.page.station import Station
from lipflow.progress import note


def serve(
    model: str | Path | None = None,
    *,
    grammar: GrammarLike | None = None,
    actions: str | Path | None = None,
    port: int = 0,
    browse: bool = False,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
) -> None:
    """Print the page's address, and serve it until Ctrl-C. With `browse`, open it too.

    `model` need not exist yet. It and its takes are kept in the user's data folder by default.
    """
    home = Home(_model_path(model), grammar, read_settings(settings), tuple(plugins))
    with serving(home, Actions(actions), port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        note(f"phrases and takes are kept in {TakeFolder.beside(home.path).path}; Ctrl-C ends it")
        if browse:
            webbrowser.open(server.url)
        while not Event().wait(1):  # on Windows, a wait without end ignores Ctrl-C
            pass


def _model_path(model: str | Path | None) -> Path:
    if model and model != "shipped":
        check_outputs([None if Path(model).is_file() else model], [])
        return Path(model).absolute()
    (folder := user_data_path("lipflow")).mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "home.model"


@dataclass(frozen=True)
class Home:
    """A model that the page keeps up to date with its takes."""

    path: Path
    grammar: GrammarLike | None = None
    settings: Settings = ()
    plugins: tuple[str | Path, ...] = ()

    def load(self) -> Model:
        saved = self.path if self.path.exists() else None
        return Model.load(saved, self.settings, self.plugins).with_grammar(self.grammar)

    def book(self) -> PhraseBook:
        """At first the phrases are the grammar's, if they are few enough to list."""
        grammars = (decoder.grammar() for decoder in self.load().nodes_of(Decoder).values())
        given = next((own.sentences(MOST_PHRASES) for own in grammars if own), [])
        return PhraseBook(TakeFolder.beside(self.path), given, fixed=self.grammar is not None)

    def course(self, phrases: list[str]) -> Course:
        return partial(self._learn, phrases)

    def _learn(self, phrases: list[str]) -> Iterator[News]:
        folder = TakeFolder.beside(self.path)
        takes, start = folder.repeated(FEWEST_TAKES), self._earlier(folder)
        taught = {word for clip in takes for word in clip.words}
        known = [own for own in phrases if all(w in taught or pronounce(w) for w in own.split())]
        grammar = self.grammar or known or None
        if takes or folder.others:
            train(
                takes + folder.others, self.path, start_from=None if takes else start, cache=False,
                grammar=grammar, settings=self.settings, plugins=self.plugins, progress=True,
            )  # fmt: skip
        else:
            Model.load(start, plugins=self.plugins).with_grammar(grammar).save(self.path)
        yield {"ready": True}
        if takes:
            outcomes = cross_validated(takes, folder.others, "avsr", self.settings, 1, shown=True)
            yield {"alike": look_alikes(outcomes)}

    def _earlier(self, folder: TakeFolder) -> str | Path:
        """A model that the page did not make may have learnt from other clips, so it is kept."""
        earlier, mark = folder.path / "earlier.model", folder.path / ".trained"
        if self.path.exists() and not (mark.exists() or earlier.exists()):
            with replacing(earlier) as draft:
                shutil.copyfile(self.path, draft)
        mark.touch()
        return earlier if earlier.exists() else "shipped"


@contextmanager
def serving(home: Home, actions: Actions, port: int = 0) -> Iterator[PageServer]:
    station = Station(home.book(), home.load, home.course, actions)
    with PageServer(station, port) as server, closing(station):
        yield server
