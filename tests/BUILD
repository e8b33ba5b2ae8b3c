load("//bazel:tests.bzl", "pytest_by_folder")

_MAIN = "//vtg_tf/cli:main"  # conftest.py imports it.

pytest_by_folder(
    by_file = ["training"],
    # The other folders' tests also run commands, which reach every package.
    default_deps = ["//vtg_tf/cli"],
    heavy = [
        "cli",
        "devices",
        "faults",
        "ownership",
        "serving",
        "training",
    ],
    deps = {
        "decoding": [
            _MAIN,
            "//vtg_tf/models",
        ],
        "models": [
            "//:project_files",
            "//vtg_tf/cli",
        ],
        "reference": [
            _MAIN,
            "//:project_files",
            "//bazel:addons",
            "//vtg_tf/training",
        ],
        "serving": [
            "//:project_files",
            "//vtg_tf/cli",
        ],
        "text": [
            _MAIN,
            "//vtg_tf/text",
        ],
        "top": [
            "//:project_files",
            "//vtg_tf/cli",
        ],
        "training": [
            "//:project_files",
            "//vtg_tf/cli",
        ],
    },
)
