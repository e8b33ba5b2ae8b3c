import pytest

from vtg_tf.cli.main import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(vtg, command):
    done = vtg(command, "--help")
    assert done.code == 0
    assert f"vtg {command}" in done.out
    assert "\n  --" in done.out


@pytest.mark.parametrize(
    ("argv", "code", "message"),
    [
        ([], 2, "Name a command"),
        (["trian"], 2, "Did you mean 'train'"),
        (["train", "--varient=hl"], 2, "Did you mean '--variant'"),
        (["train", "--variant=vanila"], 2, "Did you mean 'vanilla'"),
        (["train", "--variant=hl", "--captioner=s2tv"], 2, "Did you mean 's2vt'"),
        (["train", "hl"], 2, "Unexpected argument 'hl'"),
        (["train"], 2, "Name a --variant"),
        (["train", "--variant=hl", "--data=nowhere"], 1, "nowhere: not a dataset"),
        (["train", "--variant=hl", "--config_file=no.yaml"], 1, "no.yaml: No such file"),
        (["evaluate"], 2, "--model_dir"),
        (["evaluate", "--model_dir=nowhere"], 1, "nowhere: not a run"),
        (["export", "--model_dir=nowhere", "--out=x"], 1, "nowhere: not a run"),
        (["title"], 2, "Name a video"),
        (["title", "a.mp4"], 1, "a.mp4"),
        (["title", "a.mp4", "--model=nowhere"], 1, "nowhere: there is no such folder"),
    ],
)
def test_a_wrong_call_says_what_is_wrong_and_writes_nothing(
    vtg, tmp_path, monkeypatch, argv, code, message
):
    monkeypatch.chdir(tmp_path)
    done = vtg(*argv)
    assert (done.code, done.out) == (code, "")
    assert message in done.err
    assert not list(tmp_path.iterdir())
