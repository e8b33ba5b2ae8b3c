load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "library",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf:model",
        "//vtg_tf:results",
        "//vtg_tf/analysis",
        "//vtg_tf/data",
        "//vtg_tf/export",
        "//vtg_tf/io",
        "//vtg_tf/render",
        "//vtg_tf/reports",
        "//vtg_tf/speech",
        "//vtg_tf/video",
    ],
)
