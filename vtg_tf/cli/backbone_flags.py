"""The flags that choose a backbone, for every command that reads videos."""

from absl import flags

from vtg_tf.video.backbones import DEFAULT_BACKBONE, catalog
from vtg_tf.video.extract import DEFAULT_RATE, Extractor
from vtg_tf.video.preprocessing import FIRST, Preprocessing


def define_backbone_flags(flag_values: flags.FlagValues) -> None:
    """Defines --backbone, --feature_rate, --backbone_weights and those of the preprocessing."""
    flags.DEFINE_string(
        "backbone",
        None,
        "The network that turns frames into features: siglip (the default), xclip, vgg16, "
        "resnet18 to resnet152 or a ResNet's timm/ name, c3d, c3d-fc7 or pixels. a+b concatenates "
        "two: siglip+xclip gives appearance and motion.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "feature_rate",
        None,
        f"Feature rows a second. Videos are sampled at {DEFAULT_RATE} by default.",
        flag_values=flag_values,
    )
    flags.DEFINE_multi_string(
        "backbone_weights",
        [],
        "A file or folder with the backbone's weights, in place of a download. c3d needs one. "
        "With several backbones, write NAME=PATH and repeat the flag.",
        flag_values=flag_values,
    )
    flags.DEFINE_bool(
        "crop_bars", True, "Crop black bars round a video's picture.", flag_values=flag_values
    )
    flags.DEFINE_bool("tone_map", True, "Map HDR video to SDR.", flag_values=flag_values)
    flags.DEFINE_integer(
        "preprocessing_version",
        catalog.VERSION,
        "1 gives the rows that early ResNet and C3D models were trained on. It neither crops nor "
        "tone-maps.",
        lower_bound=1,
        upper_bound=catalog.VERSION,
        flag_values=flag_values,
    )


def chosen_preprocessing(options: flags.FlagValues) -> Preprocessing:
    """The preprocessing that the flags ask for."""
    if options.preprocessing_version == FIRST.version:
        return FIRST
    return Preprocessing(crop_bars=options.crop_bars, tone_map=options.tone_map)


def make_extractor(options: flags.FlagValues) -> Extractor:
    """The extractor that the flags ask for. Its network is not loaded yet."""
    return Extractor(
        DEFAULT_BACKBONE if options.backbone is None else options.backbone,
        DEFAULT_RATE if options.feature_rate is None else options.feature_rate,
        weights=options.backbone_weights,
        preprocessing=chosen_preprocessing(options),
    )
