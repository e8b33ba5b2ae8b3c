"""Python rules on the environment of environment.bzl. Bazel's own would download a C++ toolchain."""

def _runfiles(ctx, files):
    return ctx.runfiles(files).merge_all([dep[DefaultInfo].default_runfiles for dep in ctx.attr.deps])

def _launch(ctx, *, command, prepare, files):
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")  # A folder may have the bare name.
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = launcher,
        substitutions = {
            "%command%": command,
            "%location%": ctx.file._location.short_path,
            "%prepare%": prepare,
            "%workspace%": ctx.workspace_name,
        },
        is_executable = True,
    )
    runfiles = _runfiles(ctx, files + [ctx.file._location, ctx.file._lock])
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

_DEPS = {"deps": attr.label_list(doc = "The libraries that the code imports.")}
_SRCS = {"srcs": attr.label_list(doc = "Code, and the files that it reads.", allow_files = True)}
_LAUNCHER = {
    "_launcher": attr.label(default = ":launcher.sh", allow_single_file = True),
    "_location": attr.label(default = "@python//:location.txt", allow_single_file = True),
    "_lock": attr.label(default = "@python//:lock.txt", allow_single_file = True),
}

def _python_library(ctx):
    return [DefaultInfo(runfiles = _runfiles(ctx, ctx.files.srcs))]

python_library = rule(_python_library, attrs = _SRCS | _DEPS)

def package_files(exclude = []):
    """Every file of this package and its subfolders: code, and data such as HTML."""
    return native.glob(["**"], exclude = ["BUILD", "**/__pycache__/**"] + exclude, allow_empty = True)

def _python_binary(ctx):
    return _launch(
        ctx,
        # -P keeps the script's own folder off the path, where tensorboard.py would hide TensorBoard.
        command = 'python -P "$root/%s"' % ctx.file.main.short_path,
        prepare = 'export VTG_LAUNCHER=bazel\ncd "${BUILD_WORKING_DIRECTORY:-.}"',
        files = [ctx.file.main],
    )

python_binary = rule(
    _python_binary,
    doc = "A script that runs in the folder from which `bazel run` was called.",
    attrs = {"main": attr.label(allow_single_file = [".py"], mandatory = True)} | _DEPS | _LAUNCHER,
    executable = True,
)

def _program_test(ctx):
    enter_checkout = 'cd "$(dirname "$(readlink "$root/pyproject.toml")")"\nexport PYTHONPATH="$PWD"'
    return _launch(
        ctx,
        command = ctx.attr.program,
        prepare = enter_checkout if ctx.attr.in_checkout else 'cd "$root"',
        files = ctx.files.srcs + [ctx.file._settings],
    )

program_test = rule(
    _program_test,
    doc = "Runs one of the environment's programs, with `args`.",
    attrs = {
        "in_checkout": attr.bool(doc = "Whether it runs on the checkout, not on its runfiles."),
        "program": attr.string(doc = "Such as pytest or ruff.", mandatory = True),
        "_settings": attr.label(default = "//:pyproject.toml", allow_single_file = True),
    } | _SRCS | _DEPS | _LAUNCHER,
    test = True,
)
