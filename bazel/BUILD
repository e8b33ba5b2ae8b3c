load(":python.bzl", "python_library")

exports_files(["launcher.sh"])

python_library(
    name = "locks",
    srcs = glob(["requirements_*.txt"]),
    visibility = ["//:__pkg__"],
)
