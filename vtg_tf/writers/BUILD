load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "writers",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf:results",
        "//vtg_tf/analysis",
        "//vtg_tf/data:annotations",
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
