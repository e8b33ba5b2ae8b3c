"""Usage: vtg table TABLE_OR_VARIANT... [--data=DATASET] [--out=DIR] [--preset=paper|cpu]

Trains and scores many variants, each shared stage once, and prints their table. Run again, it
resumes. The tables are titles (Zeng et al.), and baselines, schemes, rewards and inputs (Xiong et
al.). The runs are not exported: `vtg export` does that.
"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from vtg_tf import runtime
from vtg_tf.cli.main import main
from vtg_tf.cli.training_flags import (
    define_training_flags,
    given_overrides,
    given_sources,
    saying_how_to_resume,
)
from vtg_tf.errors import InputError, UsageError
from vtg_tf.progress import log
from vtg_tf.render import tables
from vtg_tf.training.config.tables import variants_of

if TYPE_CHECKING:
    from vtg_tf.training.config.base import Config


def define_flags(flag_values: flags.FlagValues) -> None:
    define_training_flags(flag_values)
    flags.DEFINE_string("out", "runs", "The folder for the runs.", flag_values=flag_values)
    flags.DEFINE_multi_string(
        "captioner", [], "For titles: sa or s2vt. By default, both.", flag_values=flag_values
    )
    flags.DEFINE_enum("format", "text", tables.FORMATS, "How to print.", flag_values=flag_values)
    flags.DEFINE_list("metrics", [], "As for `vtg compare`.", flag_values=flag_values)
    flags.DEFINE_enum(
        "resample", "video", ["video", "prefix"], "As for `vtg compare`.", flag_values=flag_values
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a table or some variants. See `vtg table --help`.")
    variants = variants_of(arguments)
    runtime.start()
    from vtg_tf.data.dataset import Dataset
    from vtg_tf.data.demo import prepare_demo, write_sentences
    from vtg_tf.training import workflow

    out, configs, sources = Path(options.out), _configs(options, variants), given_sources(options)
    first = next(iter(configs.values()))
    if first.runtime.distribution == "multi_worker":
        raise UsageError("A table trains in one process. For multi_worker, use `vtg train`.")
    if options.data:
        dataset = Dataset(options.data)
    else:
        log.info("There is no --data, so this trains on demo data: drawn videos of shapes.")
        demo = out / f"demo-{first.task}"
        dataset = prepare_demo(demo, first.task, train_videos=first.demo_videos)
        if not sources.sentences:
            sources = dataclasses.replace(sources, sentences=[write_sentences(demo)])

    # Everything is checked before anything is trained. A variant that the data cannot serve is
    # left out.
    runs = {}
    for name, config in configs.items():
        try:
            workflow.check(config, out / name, dataset, sources)
            runs[out / name] = config
        except InputError as error:
            log.error("error: %s is left out: %s", name, error)
    for number, (folder, config) in enumerate(runs.items(), start=1):
        log.info("Run %d of %d: %s.", number, len(runs), folder)
        reuse = [*options.reuse, *(path.parent for path in sorted(out.glob("*/run.json")))]
        with saying_how_to_resume(out):
            workflow.train(
                config, folder, data=dataset.path, reuse=reuse, sources=sources, export=False
            )
    if not runs:
        return 1
    shown = [f"--{flag}={options[flag].value}" for flag in ("format", "resample")]
    shown.append(f"--metrics={','.join(options.metrics)}")
    if not first.runtime.java:
        shown.append("--nojava")
    return main(["compare", *shown, "--", *map(str, runs)]) or int(len(runs) < len(configs))


def _configs(options: flags.FlagValues, variants: list[str]) -> dict[str, "Config"]:
    """Each run's config, by the name of its folder."""
    from vtg_tf.training.config.resolve import resolve_config

    def resolve(variant: str, captioner: str | None = None) -> "Config":
        return resolve_config(
            variant,
            captioner=captioner,
            preset=options.preset,
            default_preset="paper" if options.data else "demo",
            config_file=Path(options.config_file) if options.config_file else None,
            overrides=given_overrides(options),
            seed=options.seed,
        )

    tasks = {resolve(variant).task for variant in variants}
    if len(tasks) > 1:
        raise UsageError("Title variants and paragraph variants cannot share a table.")
    if tasks != {"titles"} and not options.captioner:
        return {variant: resolve(variant) for variant in variants}
    return {
        f"{variant}-{captioner}": resolve(variant, captioner)
        for captioner in options.captioner or ("sa", "s2vt")
        for variant in variants
    }
