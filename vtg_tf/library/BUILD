load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

python_library(
    name = "library",
    srcs = package_files(),
    deps = [
        "//vtg_tf",
        "//vtg_tf/inference",
        "//vtg_tf/render",
        "//vtg_tf/video",
    ],
)
