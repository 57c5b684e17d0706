import numpy as np
import pytest
from scipy import stats

from eigenlens.media.sources import open_frames
from eigenlens.pca.passes import serial_blas
from eigenlens.progress import silent
from eigenlens.sensing.match_options import MatchOptions
from eigenlens.sensing.match_study import CONFIDENCE, distortion_bound, study_matching
from eigenlens.sensing.matching import matches_in_video
from tests.sensing.match_scenes import panning


@serial_blas()
def studied(video, **options):
    source = open_frames(video)
    return study_matching(source, source.count - 1, MatchOptions(**options), silent)


def test_the_study_agrees_with_matching_twice():
    video, options = panning(4, (48, 64), (0.5, 1.4)), {"block": 8, "window": 3}
    few, all_of_them = (
        list(matches_in_video(open_frames(video), MatchOptions(rate=rate, **options)))[1:] for rate in (0.1, 1)
    )
    pairs = list(zip(few, all_of_them, strict=True))
    same = np.mean([(one.vectors.offsets == other.vectors.offsets).all(axis=2) for one, other in pairs])
    loss = np.mean([10 * np.log10(one.error / other.error) for one, other in pairs])
    table = studied(video, **options).table
    assert 0.2 < same < 0.8
    assert table.loc[6, ["same_best", "loss_db"]].tolist() == pytest.approx([same, loss], abs=0.01)
    assert table.loc[64, ["same_best", "loss_db", "least", "most"]].tolist() == pytest.approx([1, 0, 1, 1], abs=1e-4)


def test_distortion_follows_the_beta_distribution_and_keeps_to_the_bound():
    table = studied(np.random.default_rng(0).random((9, 32, 32)), block=8, window=4).table.iloc[2:-1]
    for column, share in (("low", 0.01), ("median", 0.5), ("high", 0.99)):
        expected = np.sqrt(stats.beta.ppf(share, table.index / 2, (64 - table.index) / 2) * 64 / table.index)
        np.testing.assert_allclose(table[column], expected, atol=0.05)
    assert (table.bound_low < table.least).all()
    assert (table.most < table.bound_high).all()


def test_the_bound_solves_its_equation():
    counts = np.array([1, 26, 4096])
    for ratio in distortion_bound(counts, pairs=1000):
        chance = np.exp(counts * (1 - ratio**2 + np.log(ratio**2)) / 2)
        np.testing.assert_allclose(2 * 1000 * chance, 1 - CONFIDENCE)


@pytest.mark.slow
@pytest.mark.parametrize("clip", ["foreman", "bus"])
def test_real_clips_need_about_a_tenth_of_the_measurements(data, clip):
    table = studied(data / "sequences" / f"{clip}.y4m").table
    assert 0.65 < table.same_best[26] < 0.86
    assert 0.3 < table.loss_db[26] < 0.6
    assert table.loss_db[77] < 0.16
