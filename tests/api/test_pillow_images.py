import pytest
from PIL import Image

import eigenlens

JOBS = {
    "compress": lambda images, folder: eigenlens.compress(images, folder / "a.eig", psnr=30),
    "fit": lambda images, folder: eigenlens.ImagePCA(1).fit(images),
    "measure": lambda images, folder: eigenlens.measure(images),
    "orient": lambda images, folder: eigenlens.orient(images),
    "track": lambda images, folder: eigenlens.track(images),
}


@pytest.mark.parametrize("mode", ["P", "CMYK"])
@pytest.mark.parametrize("job", JOBS)
def test_codes_are_not_taken_for_colours(tmp_path, job, mode):
    with pytest.raises(eigenlens.InputError, match=f"in mode {mode}; call"):
        JOBS[job]([Image.new(mode, (48, 32), 7)] * 6, tmp_path)
