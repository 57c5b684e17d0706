"""Seeded damage to model and measurement files. The tests run a little of it.

For a long run: python -m tests.fuzzing models|measurements|matlab SECONDS
"""

import hashlib
import io
import itertools
import json
import sys
import tempfile
import time
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

import eigenlens
from eigenlens.sensing.scene import survey

HERE = Path(__file__).parent
ODD_VALUES = [None, True, -1, 0, 3, 2.5, 10**30, float("nan"), float("inf"), "", "O", "V9999999999", [], [9, 9], {}]
ODD_TYPES = ["?", "i1", "u8", "f2", ">f4", "g", "c8", "U3", "S2", "M8[s]", "i2,i2"]


def pick(rng, items):
    return items[rng.integers(len(items))]


def damaged_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        place, length = rng.integers(len(content) + 1), pick(rng, [1, 1, 1, 2, 4, 8, 64, len(content)])
        filling = pick(rng, [rng.bytes(length), bytes(length), b"\xff" * length, b"\x7f" * length, b"9" * length, b""])
        content[place : place + length * (rng.random() < 0.9)] = filling
    return bytes(content)


def odd_array(rng, array):
    changes = [
        lambda: array.astype(pick(rng, ODD_TYPES)),
        lambda: array.T,
        lambda: array.ravel()[: rng.integers(3)],
        lambda: array[None],
        lambda: np.repeat(array, rng.integers(3), rng.integers(array.ndim)),
        lambda: array * pick(rng, [0, -1, 2, 1e-300, 1e-20, 1e9, 1e20, 1e300, np.nan]),
        lambda: np.where(rng.random(array.shape) < 0.3, pick(rng, [0, -1, 1, 7, 2**40]), array),
        lambda: np.array(pick(rng, [0, 1, 1.5, "F", "text"])),
    ]
    with warnings.catch_warnings(action="ignore"):
        try:
            return pick(rng, changes)()
        except (ValueError, TypeError, OverflowError, RuntimeError):
            return np.zeros(0)


def altered(rng, arrays):
    """Change arrays and header as a faulty writer would, who gets every checksum right."""
    arrays = dict(arrays)
    header = json.loads(arrays.pop("header").item())
    for _ in range(rng.integers(1, 3)):
        part = pick(rng, [arrays, arrays, header, header.get("parameters") if rng.random() < 0.7 else header])
        if not (isinstance(part, dict) and part):
            continue
        key = pick(rng, list(part))
        if rng.random() < 0.1:
            del part[key]
        else:
            part[key] = odd_array(rng, part[key]) if part is arrays else pick(rng, ODD_VALUES)
    if isinstance(header.get("sha256"), dict):
        header["sha256"] = {key: hashlib.sha256(array.tobytes()).hexdigest() for key, array in arrays.items()}
    return arrays | {"header": np.array(json.dumps(header))}


def damaged_archive(rng, arrays):
    """Return a .npz with damage to its bytes, to one member under a right CRC, or to its meaning."""
    level, file = rng.integers(3), io.BytesIO()
    arrays = altered(rng, arrays) if level == 2 else arrays
    victim = pick(rng, list(arrays)) if level == 1 else None
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED if rng.random() < 0.1 else zipfile.ZIP_STORED) as archive:
        for key, array in arrays.items():
            np.save(member := io.BytesIO(), array)
            archive.writestr(
                f"{key}.npy", damaged_bytes(rng, member.getvalue()) if key == victim else member.getvalue()
            )
    return damaged_bytes(rng, file.getvalue()) if level == 0 else file.getvalue()


@cache
def golden(name):
    with np.load(HERE / f"dictionary/golden/{name}-1.npz") as file:
        return dict(file)


@cache
def measured(colour):
    video = np.random.default_rng(0).random((3, 6, 9, 3)[: 3 + colour]) * 255
    return dict(eigenlens.measure(video, block=4, gop=2, rate=0.3).arrays)


def models(rng, folder):
    path = folder / "model.npz"
    path.write_bytes(damaged_archive(rng, golden(pick(rng, ["vector", "channel", "mpca", "trod", "umpca"]))))
    model = eigenlens.load_model(path)
    rebuilt = model.inverse_transform(eigenlens.apply(model, golden("answers")["images"]))
    assert np.isfinite(rebuilt).all()


def measurements(rng, folder):
    (path := folder / "measured.npz").write_bytes(damaged_archive(rng, measured(rng.integers(2))))
    use_measurements(path)


def matlab(rng, folder):
    arrays, file = measured(rng.integers(2)), io.BytesIO()
    arrays = arrays | {"phi": scipy.sparse.csc_array(arrays["phi"].astype(float))} if rng.random() < 0.3 else arrays
    scipy.io.savemat(file, arrays | {"notes": {"by": ["a", 1]}}, do_compression=rng.random() < 0.2)
    (path := folder / "measured.mat").write_bytes(damaged_bytes(rng, file.getvalue()))
    use_measurements(path)


def use_measurements(path):
    found = eigenlens.load_measurements(path)
    scene = survey(found)
    for frame in range(len(found)):
        assert np.isfinite(scene.picture(scene.system(frame).linear_estimate())).all()


def survives(target, seed, folder):
    """Return whether the file was read. The only other right outcome is one line that says why not."""
    try:
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", DeprecationWarning)
            target(np.random.default_rng(seed), folder)
    except eigenlens.EigenlensError as error:
        assert "\n" not in str(error), seed
        return False
    return True


if __name__ == "__main__":
    target, seconds, faults = globals()[sys.argv[1]], float(sys.argv[2]), {}
    end = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            try:
                survives(target, seed, Path(folder))
            except Exception as error:
                if faults.setdefault(repr(error)[:50], seed) == seed:
                    print(f"seed {seed}: {error!r:.200}", flush=True)
    print(f"{seed + 1:,} files, {len(faults)} kinds of fault")
    sys.exit(bool(faults))
