"""Commands that make and score models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lipflow
from lipflow.cli.options import (
    Cache,
    Cluster,
    Grammar,
    GraphOption,
    Jobs,
    Json,
    Noise,
    Output,
    Plugins,
    Profile,
    Report,
    Sets,
    Snrs,
)
from lipflow.cli.printing import print_json
from lipflow.progress import note


def train(
    manifests: Annotated[
        list[Path], Argument(metavar="CLIPS", help="A CSV of path,text; or videos, or a folder.")
    ],
    output: Output,
    graph: GraphOption = None,
    grammar: Grammar = None,
    noise: Annotated[
        list[Path] | None, Option(help="A sound file to add to our own noises.")
    ] = None,
    start_from: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Adapt this model, or 'shipped', to a talker."),
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Start from no shipped lip network.")] = False,
    effort: Annotated[float, Option(help="Scales how long the networks learn.")] = 1.0,
    aligner: Annotated[
        str, Option(metavar="GRAPH", help="Finds the states, if the graph has no HMM; or a model.")
    ] = "aligner",
    augment: Annotated[bool, Option(help="Vary noise, gain, pace and crop.")] = True,
    settings: Sets = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    cache: Cache = True,
    cluster: Cluster = None,
    profile: Profile = False,
) -> None:
    """Train a graph on clips. Where they have no text, the voice teaches the lips."""
    lipflow.train(
        manifests,
        output,
        graph=graph,
        grammar=grammar,
        noise=noise or (),
        start_from=start_from,
        fresh=fresh,
        effort=effort,
        aligner=aligner,
        augment=augment,
        settings=settings or (),
        plugins=plugins or (),
        jobs=jobs,
        cluster=cluster,
        cache=cache,
        progress=True,
    )
    note(f"wrote {output}")


def evaluate(
    manifest: Annotated[Path, Argument(help="CSV of path,text.")],
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help="Repeat it to compare; or 'shipped'."),
    ] = None,
    grammar: Grammar = None,
    noise: Noise = None,
    snr: Snrs = None,
    report: Report = None,
    as_json: Json = False,
    settings: Sets = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    cache: Cache = True,
    cluster: Cluster = None,
    profile: Profile = False,
) -> None:
    """Print word errors and false commands for sound, lips and both, in noise."""
    from lipflow.reports.tables import score_table

    scores = lipflow.evaluate(
        manifest,
        models,
        grammar=grammar,
        noise=noise,
        snr=snr or (),
        report=report,
        settings=settings or (),
        plugins=plugins or (),
        jobs=jobs,
        cluster=cluster,
        cache=cache,
        progress=True,
    )
    if as_json:
        for score in scores:
            print_json(score.as_json())
    else:
        print(score_table(scores))


def compare(
    manifest: Annotated[Path, Argument(help="CSV of path,text.")],
    graphs: Annotated[
        list[str] | None, Option("--graph", metavar="GRAPH...", help="The first is the baseline.")
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="NODE.PARAM=A,B", help="Try each of these values.")
    ] = None,
    folds: Annotated[str | None, Option(metavar="N|speaker", help="By default 5.")] = None,
    test: Annotated[Path | None, Option(help="Score on this manifest, with no folds.")] = None,
    grammar: Grammar = None,
    noise: Noise = None,
    snr: Snrs = None,
    report: Report = None,
    as_json: Json = False,
    settings: Sets = None,
    jobs: Jobs = None,
    cache: Cache = True,
    cluster: Cluster = None,
) -> None:
    """Train and score several graphs or settings, and test their differences."""
    from lipflow.reports.contrasts import contrasts
    from lipflow.reports.tables import score_table

    scores = lipflow.compare(
        manifest,
        graphs or "avsr",
        vary=vary or (),
        folds=folds and (int(folds) if folds.isdecimal() else folds.lower()),  # type: ignore[arg-type]
        test=test,
        grammar=grammar,
        noise=noise,
        snr=snr or (),
        report=report,
        settings=settings or (),
        jobs=jobs,
        cluster=cluster,
        cache=cache,
        progress=True,
    )
    if not as_json:
        print(score_table(scores))
        return
    rows = [own.as_json() for own in contrasts(scores)]
    for name in dict.fromkeys(score.model for score in scores):
        print_json({"variant": name, "scores": [row for row in rows if row["model"] == name]})


def demo(
    folder: Annotated[Path | None, Option("--keep", help="Keep the clips and model here.")] = None,
    training: Annotated[bool, Option(help="Go on to teach it a synthetic talker's lips.")] = True,
    graph: GraphOption = None,
    jobs: Jobs = None,
    profile: Profile = False,
) -> None:
    """Hear a typed grammar. Then train on a synthetic talker, and score it in noise."""
    from lipflow.commands.demo import GRAMMAR, hear_typed
    from lipflow.reports.tables import score_table

    print(f"This grammar is all that it is given:\n\n{GRAMMAR.read_text('utf-8')}", flush=True)
    for said, result in hear_typed():
        meant = [f"{sentence.rule} {sentence.slots}" for sentence in result.sentences]
        refused = [f"refused: {refusal.reason}" for refusal in result.refused[:1]]
        print(f'A synthetic voice says "{said}"', *(meant or refused), sep="\n  -> ", flush=True)
    print("\nTry your own: lipflow live --grammar phrases.txt")
    if not training:
        print("To see lips carry words through noise: lipflow demo")
        return
    print("Now the lips are taught, and noise is added.\n", flush=True)
    scores = lipflow.demo(folder, graph=graph or "avsr", jobs=jobs, progress=True)
    print(score_table(scores, named=False))
    print("The talker is synthetic: these figures show the pipeline working, not its accuracy.")


def manifest(
    folder: Annotated[
        Path, Argument(help="With a folder for each phrase, or GRID's .align files.")
    ],
    output: Annotated[
        Path | None, Option("-o", "--output", help="FOLDER/manifest.csv by default.")
    ] = None,
) -> None:
    """Write a manifest for a folder of clips."""
    note(f"wrote {lipflow.manifest(folder, output)}")


def clear_cache() -> None:
    """Delete the tracking that train and evaluate have kept."""
    print(f"freed {lipflow.clear_cache() / 1e6:.0f} MB")
