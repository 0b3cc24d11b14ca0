import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqa import InputError
from eqa_experiments.training.configuration import configure, flattened
from eqa_experiments.training.presets import PRESETS

DEMO = PRESETS["demo"]


def test_a_file_overrides_the_preset_and_flags_the_file(tmp_path):
    text = "seed = 1\r\ndiscount = 0.5\r\nsave_every_s = 7\r\n[imitation]\r\nsteps = 1e4\r\nenvs = 3\r\n"
    (file := tmp_path / "mine.toml").write_bytes(codecs.BOM_UTF8 + text.encode())
    assignments = "seed=2", "imitation.envs = 1_000", "model.navigator=mine:Net", "val_starts=[t30, t50]"
    settings, resources = configure(DEMO, file, assignments, {"seed": 3, "workers": None})
    assert (settings.seed, settings.discount, settings.workers, resources.save_every_s) == (3, 0.5, DEMO.workers, 7)
    assert settings.imitation == DEMO.imitation.model_copy(update={"steps": 10_000, "envs": 1000})
    assert (settings.model.navigator, settings.val_starts) == ("mine:Net", ("t30", "t50"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[imitation]\nlerning_rate = 0.1", "did you mean 'imitation.learning_rate'"),
        ("[imitaton]\nsteps = 5", "did you mean 'imitation.steps'"),
        ("[imitation]\nseed = 5", "did you mean 'seed'"),
        ("[imitation]\nsteps = 0", "imitation.steps: .*greater than 0"),
        ("[imitation]\nsteps = true", "imitation.steps cannot be True"),
        ("discount = nan", "discount"),
        ("[model]\nframe_size = [30, 30]", "multiples of 4"),
        ("seed: 3", "not TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, cause):
    (file := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        configure(DEMO, file)


@given(st.sampled_from(sorted(flattened(DEMO.model_dump()))), st.text(max_size=12))
def test_any_value_is_taken_or_refused_clearly(key, value):
    try:
        changed = flattened(configure(DEMO, None, [f"{key}={value}"])[0].model_dump())
    except InputError as error:
        assert str(error).startswith("--set")
    else:
        assert {name for name, old in flattened(DEMO.model_dump()).items() if changed[name] != old} <= {key}
