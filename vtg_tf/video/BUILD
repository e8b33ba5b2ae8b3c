load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "video",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf/io",
        "//vtg_tf/quantized",
    ],
)
