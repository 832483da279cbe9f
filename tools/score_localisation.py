"""Eye and mouth errors on BioID. Settings are chosen with --tuning, which uses photos 0-379."""

import argparse

import numpy as np
from datasets import MESH_EYES, MESH_MOUTH, mesh_points, paths, rows

import lipflow

FRONT_ENDS = {"hough": {"mouth.use": "find-mouth", "centre.share": 0}, "track": {}}


def locate(front_end, files):
    """(photos, 3, 2): both eyes and the mouth, NaN where missed."""
    missed = [[np.nan] * 2] * 2
    frames = lipflow.track(files, settings=FRONT_ENDS[front_end])
    return np.array([[*(f["eyes"] or missed), f["mouth"] or missed[0]] for f in frames])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("front_ends", nargs="*", default=[*FRONT_ENDS, "face-mesh"])
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    part = slice(380) if options.tuning else slice(380, None)
    files = paths("bioid/labels.csv")[part]
    truth = np.array([list(row.values())[1:] for row in rows("bioid/labels.csv")[part]], float)
    truth = truth.reshape(-1, 3, 2)
    print("| front end | eyes 0.05 | eyes 0.10 | mouth 0.05 | mouth 0.10 | missed |")
    for name in options.front_ends:
        if name == "face-mesh":
            meshes = [mesh[0] + 0.5 for mesh in mesh_points(files)]
            found = np.array([[*mesh[MESH_EYES], mesh[MESH_MOUTH].mean(0)] for mesh in meshes])
        else:
            found = locate(name, files)
        errors = np.linalg.norm(found - truth, axis=2)
        errors /= np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1)[:, None]
        shares = [(e <= limit).mean() for e in (errors[:, :2].max(1), errors[:, 2])
                  for limit in (0.05, 0.1)]  # fmt: skip
        cells = [f"{share:.1%}" for share in (*shares, np.isnan(errors[:, 2]).mean())]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
