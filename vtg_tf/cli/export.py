"""Usage: vtg export --model_dir=RUN (--out=DIR | --bundle=DIR)

Writes the run's SavedModel as a new version, in the layout that TF-Serving reads, and prints its
folder. The version appears only once it has run correctly in a fresh process.

--out writes DIR/<next version>/. --bundle writes all that a server needs: the model in DIR/title
or DIR/paragraph, its backbone beside it, and DIR/models.config.
"""

from pathlib import Path

from absl import flags

from vtg_tf import runtime
from vtg_tf.cli.arguments import refuse_arguments
from vtg_tf.errors import UsageError
from vtg_tf.progress import log
from vtg_tf.serving import bundle, card


def define_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model_dir", None, "A finished run.", required=True, flag_values=flag_values
    )
    flags.DEFINE_string("out", None, "The folder of versions.", flag_values=flag_values)
    flags.DEFINE_string("bundle", None, "The folder of a server's models.", flag_values=flag_values)
    flags.DEFINE_bool(
        "with_backbone",
        True,
        "Put the backbone in the bundle. Without it, each client runs the backbone itself.",
        flag_values=flag_values,
    )
    flags.DEFINE_multi_string(
        "backbone_weights",
        [],
        "A file or folder with the backbone's weights, in place of a download.",
        flag_values=flag_values,
    )
    flags.DEFINE_bool(
        "check", True, "Run the export in a fresh process first.", flag_values=flag_values
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    refuse_arguments(arguments)
    if (options.out is None) == (options.bundle is None):
        raise UsageError("Give either --out or --bundle. See `vtg export --help`.")
    runtime.start()
    from vtg_tf.training.run import Run
    from vtg_tf.training.workflow import export

    if options.out is not None:
        print(export(options.model_dir, options.out, check=options.check))
        return 0
    folder, trained = Path(options.bundle), Run(options.model_dir)
    task = trained.config().task.removesuffix("s")
    version = export(trained.path, folder / task, check=options.check)
    print(version, flush=True)
    try:
        if options.with_backbone:
            _add_backbone(card.ModelCard.load(version), folder, options)
    finally:
        print(bundle.write_config(folder))
    return 0


def _add_backbone(model: card.ModelCard, folder: Path, options: flags.FlagValues) -> None:
    from vtg_tf.serving.export_backbone import write_backbone

    if not model.reads_videos:
        log.warning("warning: The run's backbone is not one of ours, so it takes only features.")
        return
    name = str(model.backbone)
    out = folder / card.backbone_name(name)
    if options.backbone_weights or not card.versions(out):
        print(write_backbone(name, out, weights=options.backbone_weights, check=options.check))
