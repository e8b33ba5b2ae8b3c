load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

_MAIN = [
    "__init__.py",
    "encoding_flag.py",
    "main.py",
]

# The dispatcher, which imports a command only when it is called.
python_library(
    name = "main",
    srcs = _MAIN,
    deps = ["//vtg_tf/io"],
)

python_library(
    name = "cli",
    srcs = package_files(exclude = _MAIN),
    deps = [
        ":main",
        "//vtg_tf",
        "//vtg_tf:model",
        "//vtg_tf:results",
        "//vtg_tf/analysis",
        "//vtg_tf/data",
        "//vtg_tf/evaluation",
        "//vtg_tf/export",
        "//vtg_tf/inference",
        "//vtg_tf/io",
        "//vtg_tf/library",
        "//vtg_tf/render",
        "//vtg_tf/reports",
        "//vtg_tf/speech",
        "//vtg_tf/study",
        "//vtg_tf/training",
        "//vtg_tf/video",
        "//vtg_tf/web",
        "//vtg_tf/writers",
    ],
)
