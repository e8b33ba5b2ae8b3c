load("//bazel:python.bzl", "package_files", "python_library")

package(default_visibility = ["//:__subpackages__"])

# The bottom layer. `vtg_tf.load()` also needs //vtg_tf/inference.
python_library(
    name = "vtg_tf",
    srcs = package_files(),
)
