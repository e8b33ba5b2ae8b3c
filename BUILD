load("//bazel:python.bzl", "python_library")
load("//bazel:tests.bzl", "check")

package(default_visibility = ["//:__subpackages__"])

exports_files(["pyproject.toml"])

python_library(
    name = "configs",
    srcs = glob(["configs/**"]),
)

python_library(
    name = "saved_models",
    srcs = glob(["saved_models/**"]),
)

# What tests of the project as a whole read.
python_library(
    name = "project_files",
    srcs = glob(
        [
            "*.md",
            ".ci/run",
            "LICENSE",
            "benchmarks/**",
            "deploy/**",
            "docs/**",
            "examples/**",
            "scripts/**",
        ],
        exclude = ["**/__pycache__/**"],
    ),
    deps = [
        "//bazel:locks",
        "//tools:sources",
    ],
)

check(
    name = "lint",
    args = ["check"],
    program = "ruff",
)

check(
    name = "format",
    args = [
        "format",
        "--diff",
    ],
    program = "ruff",
)

check(
    name = "types",
    program = "mypy",
)

check(
    name = "imports",
    args = ["--no-logo"],
    program = "lint-imports",
)
