load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "training",
    srcs = package_files(),
    deps = [
        "//:configs",
        "//vtg_tf",
        "//vtg_tf:results",
        "//vtg_tf/analysis",
        "//vtg_tf/data",
        "//vtg_tf/decoding",
        "//vtg_tf/evaluation",
        "//vtg_tf/export",
        "//vtg_tf/inference",
        "//vtg_tf/io",
        "//vtg_tf/metrics",
        "//vtg_tf/models",
        "//vtg_tf/reports",
        "//vtg_tf/text",
        "//vtg_tf/video",
    ],
)
