import pytest

from vtg_tf.decoding.decoder import METHODS
from vtg_tf.errors import UsageError
from vtg_tf.training.config import catalogue
from vtg_tf.training.config.resolve import resolve_config


def test_the_paper_preset_has_the_papers_figures():
    sa, s2vt = (resolve_config("hl", captioner=name).captioner for name in ("sa", "s2vt"))
    assert (sa.embedding_size, sa.hidden_size, sa.attention_size) == (1024, 1024, 1024)
    assert (s2vt.embedding_size, s2vt.hidden_size) == (500, 1000)
    assert (sa.train.learning_rate, sa.train.batch_size) == (1e-4, 10)
    assert (sa.train.max_epochs, sa.finetune.max_epochs, sa.min_word_count) == (200, 50, 1)
    assert not resolve_config("hl").highlight.fit_window


def test_the_paper_preset_has_the_second_papers_figures():
    config = resolve_config("mft")
    selector, captioner = config.selector, config.captioner
    assert (selector.threshold, selector.range_size, captioner.subregions) == (0.3, 100, 10)
    assert (captioner.train.learning_rate, config.scst.train.learning_rate) == (4e-4, 5e-5)
    assert (selector.sequences, selector.optimizer, selector.use_confidence) == (
        "s3",
        "momentum",
        False,
    )
    with pytest.raises(UsageError, match="--captioner is for title variants"):
        resolve_config("mft", captioner="sa")


@pytest.mark.parametrize("preset", catalogue.names("preset"))
def test_every_shipped_file_resolves(preset):
    for variant in catalogue.names("variant"):
        config = resolve_config(variant, preset=preset)
        assert (config.variant, config.preset) == (variant, preset)
        assert config.stages


def test_every_decoding_method_can_be_asked_for():
    for method in METHODS:
        config = resolve_config("hl", overrides=[f"decoding.method={method}"])
        assert config.decoding.method == method


def test_later_layers_win(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("preset: cpu\nseed: 1\ncaptioner: {hidden_size: 5, dropout: 0.1}\n")
    overrides = ["captioner.hidden_size=7, captioner.train.learning_rate=1e-5,stages=[a,b],seed=2"]
    config = resolve_config("hl", config_file=file, overrides=overrides, seed=3)
    assert (config.captioner.hidden_size, config.captioner.dropout, config.seed) == (7, 0.1, 3)
    assert (config.captioner.train.learning_rate, config.stages) == (1e-5, ("a", "b"))
    assert config.highlight.fit_window


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("captioner.hiden_size=3", "Did you mean 'captioner.hidden_size'"),
        ("captioner.hidden_size=big", "must be a whole number, not 'big'"),
        ("captioner.dropout=1", "less than 1"),
        ("captioner.train.batch_size=0", "more than 0"),
        ("captioner.train.learning_rate=.nan", "not nan"),
        ("decoding.method=bean", "Did you mean 'beam'"),
        ("highlight.fit_window=3", "true or false"),
        ("nonsense", "takes KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(UsageError, match=message):
        resolve_config("hl", overrides=[override])
