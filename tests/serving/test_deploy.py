"""The files in deploy/ agree with TF-Serving's protos, with our flags and with each other."""

import json
import re
from pathlib import Path

import urllib3
import yaml
from absl import flags
from google.protobuf import text_format
from tensorflow_serving.config import model_server_config_pb2

from tests import toy
from vtg_tf.cli import serve as command
from vtg_tf.export import bundle as bundles
from vtg_tf.export.card import backbone_name
from vtg_tf.video.backbones import DEFAULT_BACKBONE

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def listed(path):
    config = text_format.Parse(path.read_text(), model_server_config_pb2.ModelServerConfig())
    return list(config.model_config_list.config)


def serve_flags(arguments):
    entrypoint = re.search(r"ENTRYPOINT (.*)", (DEPLOY / "Dockerfile").read_text())[1]
    command.define_flags(options := flags.FlagValues())
    assert options([*json.loads(entrypoint), *arguments]) == ["vtg", "serve"]
    return options


def test_the_model_config_is_what_a_full_bundle_gets(tmp_path):
    for name in ("title", "paragraph", backbone_name(DEFAULT_BACKBONE)):
        (tmp_path / name / "1").mkdir(parents=True)
    (tmp_path / "backbone-unfinished").mkdir()
    assert listed(bundles.write_config(tmp_path)) == listed(DEPLOY / "models.config")


def test_export_writes_a_bundle_and_adds_versions_to_it(vtg, tmp_path):
    def as_pixels(entries, features):
        features.update({name: rows.repeat(72, axis=1) for name, rows in features.items()})

    annotations, features = toy.write_files(tmp_path, edit=as_pixels)
    (tmp_path / "features.json").write_text('{"backbone": "pixels", "rate": 1}')
    run, data, out = tmp_path / "run", tmp_path / "data", tmp_path / "models"
    vtg("prepare", f"--annotations={annotations}", f"--features={features}", f"--out={data}")
    tiny = f"--params_override={toy.TINY}"
    assert vtg("train", "--variant=vanilla", f"--data={data}", f"--model_dir={run}", tiny).code == 0
    for written in (["title/1", "backbone-pixels/1"], ["title/2"]):
        done = vtg("export", f"--model_dir={run}", f"--bundle={out}", "--nocheck")
        assert done.out.split() == [f"{out}/{name}" for name in (*written, "models.config")]
    paths = [model.base_path for model in listed(out / "models.config")]
    assert paths == ["/models/title", "/models/backbone-pixels"]


def test_compose_and_kubernetes_start_the_same_servers(serve):
    cpu, gpu = (
        yaml.safe_load((DEPLOY / name).read_text())["services"]
        for name in ("compose.yaml", "compose.gpu.yaml")
    )
    deployment, service = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    pod = deployment["spec"]["template"]
    serving, web = pod["spec"]["containers"]
    assert serving["image"] == gpu["serving"]["image"] == f"{cpu['serving']['image']}-gpu"
    assert serving["args"] == cpu["serving"]["command"]
    assert f"--model_config_file=/models/{bundles.CONFIG}" in serving["args"]
    assert serving["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert service["spec"]["selector"] == pod["metadata"]["labels"]
    assert all(port.startswith("127.0.0.1:") for each in cpu.values() for port in each["ports"])
    assert serve_flags(cpu["web"]["command"]).server == "grpc://serving:8500"
    assert serve_flags(web["args"]).port == web["ports"][0]["containerPort"]
    address = serve(token="secret")
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert serving[probe]["tcpSocket"]["port"] == serving["ports"][0]["name"]
        assert urllib3.request("GET", address + web[probe]["httpGet"]["path"]).status == 200
