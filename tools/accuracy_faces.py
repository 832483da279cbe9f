"""Eyes, mouth and lips on faces that nothing shipped has met. `tuning` is to choose settings on."""

import numpy as np
from build_model import is_even
from datasets import DATA, MESH_EYES, MESH_MOUTH, eye_distance, mesh_points, paths, rows, run_parts
from face.portraits import contours, fairface
from scipy.stats import permutation_test

import lipflow
from lipflow.flow.wiring import Port
from lipflow.formats.manifests import read_manifests
from lipflow.nodes.geometry import to_picture
from lipflow.nodes.mouth.template import POINTS
from lipflow.playback import run_clip

HOUGH = ["mouth.use=find-mouth", "centre.share=0"]
BIOID_TUNING = 380  # photos
AGES = {
    "under 20": ("0-2", "03-Sep", "Oct-19"),  # a spreadsheet has made dates of 3-9 and 10-19
    "20 to 49": ("20-29", "30-39", "40-49"),
    "50 and over": ("50-59", "60-69", "more than 70"),
}
FAILED = 0.1  # eye distances; no photo counts for more, as Face Mesh may have taken another face


def sizes(frames):
    return np.array([(frame["height"], frame["width"]) for frame in frames], float)


def mesh_sizes(meshes):
    return np.linalg.norm(np.array(meshes)[:, [13, 78]] - np.array(meshes)[:, [14, 308]], axis=2)


def correlations(found, truth):
    both = np.isfinite(found + truth).all(1)
    return [np.corrcoef(found[both, n], truth[both, n])[0, 1] for n in range(2)], both.mean()


def helen(settings):
    files = paths("helen/labels.csv")
    truth = np.array([(row["height"], row["width"]) for row in rows("helen/labels.csv")], float)
    for name, found in {
        "track": sizes(lipflow.track(files, settings=settings)),
        "track-templates": sizes(lipflow.track(files, graph="track-templates")),
        "Face Mesh": mesh_sizes([mesh for [mesh] in mesh_points(files)]),
    }.items():
        (height, width), share = correlations(found, truth)
        print(
            f"Helen, {name}: r of height {height:.3f}, of width {width:.3f}; {share:.1%} measured"
        )


def _located(files, settings):
    """(photos, 3, 2): both eyes and the mouth, NaN where missed."""
    missed, frames = [[np.nan] * 2] * 2, lipflow.track(files, settings=settings)
    return np.array([[*(f["eyes"] or missed), f["mouth"] or missed[0]] for f in frames])


def _bioid(part, finders):
    files, labels = paths("bioid/labels.csv")[part], rows("bioid/labels.csv")[part]
    truth = np.array([list(row.values())[1:] for row in labels], float).reshape(-1, 3, 2)
    print("| BioID | eyes 0.05 | eyes 0.10 | mouth 0.05 | mouth 0.10 | missed |")
    for name, find in finders.items():
        errors = np.linalg.norm(find(files) - truth, axis=2)
        errors /= np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1)[:, None]
        shares = [(e <= limit).mean() for e in (errors[:, :2].max(1), errors[:, 2])
                  for limit in (0.05, 0.1)]  # fmt: skip
        cells = [f"{share:.1%}" for share in (*shares, np.isnan(errors[:, 2]).mean())]
        print(f"| {name} | {' | '.join(cells)} |")


def _by_mesh(files):
    return np.array([[*m[MESH_EYES], m[MESH_MOUTH].mean(0)] for [m] in mesh_points(files)]) + 0.5


def bioid(settings):
    finders = {"track": lambda files: _located(files, settings), "Face Mesh": _by_mesh}
    _bioid(slice(BIOID_TUNING, None), finders | {"hough": lambda files: _located(files, HOUGH)})


def addresses(settings):
    heights = []
    for clip in read_manifests(DATA / "addresses/addresses.csv"):
        if not is_even(clip):
            found = sizes(lipflow.track(clip, settings=settings))
            (height, width), share = correlations(found, mesh_sizes(*mesh_points(clip.files)))
            heights.append(height)
            print(f"{clip.speaker}: r of height {height:.3f}, of width {width:.3f}; {share:.1%}")
    print(f"opening: median r {np.median(heights):.3f}, least {min(heights):.3f}")


def _lip_errors(part, settings):
    """Each photo's mean distance from Face Mesh's 24 points, in eye distances. A miss fails."""
    files, meshes = zip(*fairface(part))
    errors = {}
    for file, mesh, frame in zip(files, meshes, lipflow.track(files, settings=settings)):
        found = np.array(frame["lips"] + frame["outer"]) - 0.5 if frame["lips"] else np.nan
        error = np.linalg.norm(found - contours(mesh), axis=1).mean() / eye_distance(mesh)
        errors[file.name] = np.fmin(error, FAILED)
    return errors


def groups(settings):
    errors = _lip_errors("scoring", settings)
    labels = [row for row in rows("fairface/labels.csv") if row["path"] in errors]
    for row in labels:
        row["age"] = next(name for name, ages in AGES.items() if row["age"] in ages)
    found = np.array([errors[row["path"]] for row in labels])
    overall = found.mean()
    print(
        f"FairFace, {len(found)} photos: error {overall:.4f}; {(found == FAILED).mean():.1%} failed"
    )
    for key in "race", "gender", "age":
        for group in sorted({row[key] for row in labels}):
            own = found[[row[key] == group for row in labels]]
            ratio, share = own.mean() / overall, (own == FAILED).mean()
            print(f"{group}, {len(own)}: {ratio:.2f} times that; {share:.1%} failed")


def contour_of(model, clip):
    ports = [Port("contour", "contour"), Port("mouth/crop", "placement")]
    contour, placed = map(run_clip(model, clip, ports).collect().get, ports)
    return contour.with_values(to_picture(placed.values, contour.values))


def templates(settings):
    """How far one template and six lie from Face Mesh's points, in eye distances, on GRID."""
    training, dev = (read_manifests(DATA / f"grid/{name}.csv") for name in ("train", "dev"))
    errors = []
    for graph in "templates-single", "templates-multi":
        model, own = lipflow.train(training, graph=graph, settings=settings), []
        for clip, meshes in zip(dev, mesh_points([clip.path for clip in dev])):
            contour = contour_of(model, clip)
            away = np.linalg.norm(contour.values - [contours(m)[:POINTS] for m in meshes], axis=2)
            own.append(np.nanmean((away.mean(1) / eye_distance(meshes))[contour.valid]))
        errors.append(own)
    test = permutation_test([np.subtract(*errors)], np.mean, permutation_type="samples", rng=0)
    print("one template {:.4f}, six {:.4f}; p = {:.2g}".format(*np.mean(errors, 1), test.pvalue))


def tuning(settings):
    _bioid(slice(BIOID_TUNING), {"track": lambda f: _located(f, settings), "Face Mesh": _by_mesh})
    errors = np.array(list(_lip_errors("tuning", settings).values()))
    print(f"FairFace: error {errors.mean():.4f}; {(errors == FAILED).mean():.1%} failed")


if __name__ == "__main__":
    run_parts(__doc__, helen, bioid, addresses, groups, templates, tuning)
