load(":python.bzl", "python_library")

exports_files(["launcher.sh"])

python_library(
    name = "locks",
    srcs = glob(["requirements_*.txt"]),
    visibility = ["//:__pkg__"],
)

python_library(
    name = "addons",
    srcs = [
        "@addons//:location.txt",
        "@addons//:lock.txt",
    ],
    visibility = ["//tests:__pkg__"],
)
