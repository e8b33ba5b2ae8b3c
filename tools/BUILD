load("//bazel:python.bzl", "python_binary", "python_library")

# //tools:NAME for each NAME.py. tests/test_project.py checks that every command has its file.
[
    python_binary(
        name = script.removesuffix(".py"),
        main = script,
        deps = ["//vtg_tf/cli"],
    )
    for script in glob(
        ["*.py"],
        exclude = ["tensorboard.py"],
    )
]

python_binary(
    name = "tensorboard",
    main = "tensorboard.py",
)

python_library(
    name = "sources",
    srcs = glob(["*.py"]),
    visibility = ["//:__pkg__"],
)
