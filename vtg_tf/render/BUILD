load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "render",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf/data:annotations",
        "//vtg_tf/evaluation",
        "//vtg_tf/metrics",
        "//vtg_tf/text",
        "//vtg_tf/video",
    ],
)
