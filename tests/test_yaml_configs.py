"""A config means what it seems to, or is refused with its file's name and the cause."""

import pytest

from vtg_tf.errors import UsageError, VtgError
from vtg_tf.training.config.resolve import resolve_config

DEEP = "[" * 5000 + "]" * 5000
ALIAS_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{{', '.join(f'k{k}: *a{n}' for k in range(9))}}}\n" for n in range(9)
)


@pytest.fixture
def resolve(tmp_path):
    def run(text):
        (tmp_path / "mine.yaml").write_text(f"variant: hl\n{text}\n")
        return resolve_config(config_file=tmp_path / "mine.yaml")

    return run


@pytest.mark.parametrize(("written", "seed"), [("010", 10), ("007", 7), ("00", 0), ("0x10", 16)])
def test_leading_zeros_do_not_make_a_number_octal(resolve, written, seed):
    assert resolve(f"seed: {written}").seed == seed
    assert resolve_config("hl", overrides=[f"seed={written}"]).seed == seed
    assert resolve_config("hl", overrides=[f"{{seed: {written}}}"]).seed == seed


def test_anchors_merges_and_yes_still_work(resolve):
    config = resolve(
        "captioner:\n  train: &quick {max_epochs: 3, patience: 2}\n"
        "  finetune: {<<: *quick, patience: 1}\nruntime: {java: no}"
    )
    assert (config.captioner.finetune.max_epochs, config.captioner.finetune.patience) == (3, 1)
    assert config.runtime.java is False


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("captioner: {name: s2vt}\ncaptioner: {dropout: 0.2}", "line 3: .*'captioner' .* line 2"),
        ("captioner:\n  name: s2vt\n  'name': sa", "line 4: the key 'name'"),
        ("captioner.name: s2vt\ncaptioner: {name: sa}", "'captioner.name' is set twice"),
        ("seed: 2024-13-45", "seed must be a whole number, not '2024-13-45'"),
        ("seed: 2024-01-02", "seed must be a whole number, not '2024-01-02'"),
        ("seed: 09", "seed must be a whole number"),
        ("captioner: &a\n  x: *a", "an alias holds itself"),
        ("stages: &a [*a]", "an alias holds itself"),
        ("seed: *nowhere", "line 2: found undefined alias"),
        pytest.param(ALIAS_BOMB, "more than 10,000 values", id="aliases of aliases"),
        pytest.param(f"seed: {DEEP}", "nested more than", id="very deep"),
        pytest.param(f"seed: {DEEP[4800:-4800]}", "nested more than", id="deep"),
        pytest.param("seed: " + "9" * 5000, "digits", id="long number"),
        pytest.param("captioner.dropout: " + "9" * 400, "must be a number", id="large number"),
        ("seed: !!int many", "many"),
        ("seed: !!int ''", "does not fit its type"),
        ("seed: !!bool maybe", "maybe"),
        ("seed: !!python/name:os.getcwd", "line 2: could not determine"),
        ("[a]: 1", "unhashable"),
        ("seed: \x07", "unacceptable character"),
        ("---\nseed: 1", "single document"),
    ],
)
def test_a_faulty_file_is_refused_by_name(resolve, text, cause):
    with pytest.raises(VtgError, match=rf"mine\.yaml.*{cause}"):
        resolve(text)


@pytest.mark.parametrize(
    "text",
    ["{seed: 1, seed: 2}", "captioner=&a {x: *a}", f"seed={DEEP}", "seed=2024-13-45", "seed"],
    ids=lambda text: text[:20],
)
def test_the_same_faults_are_refused_in_the_flag(text):
    with pytest.raises(UsageError, match="--params_override"):
        resolve_config("hl", overrides=[text])
