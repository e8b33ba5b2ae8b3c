load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "analysis",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf:results",
        "//vtg_tf/data",
        "//vtg_tf/export",
        "//vtg_tf/inference",
        "//vtg_tf/io",
        "//vtg_tf/quantized",
        "//vtg_tf/render",
        "//vtg_tf/speech",
        "//vtg_tf/text",
        "//vtg_tf/video",
    ],
)
