import numpy as np
import pytest
import tifffile

from eigenlens.cli.main import main

HYPER = np.random.default_rng(0).integers(0, 256, (10, 2, 3, 16, 24), np.uint8)
COMMANDS = [
    "measure cells.tif -o out.npz",
    "fit cells.tif -o out.npz",
    "apply model.npz cells.tif -o out.csv",
    "compare cells.tif --archive none",
    "match cells.tif --window 1",
    "cloud cells.tif --window 1 --block 4 -o out.html",
    "recover measured.npz --reference cells.tif --method spl -o out.npy",
]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_that_a_message_names_settle_it(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    with tifffile.TiffWriter("cells.tif", ome=True) as tiff:
        for _ in range(2):
            tiff.write(HYPER, photometric="minisblack", metadata={"axes": "TZCYX"})
    np.save("plain.npy", HYPER[:2, 0, 0])
    assert main(["fit", "plain.npy", "-o", "model.npz"]) == main(["measure", "plain.npy", "-o", "measured.npz"]) == 0
    words = command.split()
    for option in ("--series", "--channel", "--plane"):
        assert main(words) == 1
        assert f"pick one with {option}" in capsys.readouterr().err
        words += [option, "1"]
    assert main(words) == 0
    assert "warning" not in capsys.readouterr().err
