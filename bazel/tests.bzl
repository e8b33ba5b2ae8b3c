"""Test targets that find their own files, so that a new file is never left out."""

load(":python.bzl", "package_files", "program_test")

_TOP = "top"

def check(*, name, program, args = []):
    """A linter that reads the whole checkout. Bazel does not know its inputs, so it always runs."""
    program_test(
        name = name,
        program = program,
        args = args,
        in_checkout = True,
        tags = ["check", "external", "no-sandbox"],
    )

def pytest_by_folder(*, deps, default_deps, heavy, by_file):
    """Makes a target for each folder that holds tests, and `top` for the files beside the folders.

    Args:
        deps: By target, what its tests import.
        default_deps: For a target that `deps` does not name.
        heavy: The targets that train models. Each gets an hour.
        by_file: The targets that are suites of one test for each file, to run side by side.
    """
    nested = native.subpackages(include = ["**"], allow_empty = True)
    if nested:
        fail("A BUILD file hides the tests of %s. Remove it." % ", ".join(nested))

    tests = native.glob(["**/test_*.py", "**/*_test.py"], allow_empty = True)
    folders = {}
    for path in tests:
        folders.setdefault(path.partition("/")[0] if "/" in path else _TOP, []).append(path)

    support = package_files(exclude = tests)

    def pytest(name, folder, paths):
        program_test(
            name = name,
            program = "pytest",
            args = ["-p", "no:cacheprovider"] + [native.package_name() + "/" + path for path in paths],
            srcs = paths + support,
            deps = deps.get(folder, default_deps),
            # The sandbox would stop them from filling the caches of weights and bytecode.
            tags = ["no-sandbox"],
            timeout = "eternal" if folder in heavy else "long",
        )

    for folder, paths in folders.items():
        if folder in by_file:
            names = [path.removesuffix(".py").replace("/test_", "_") for path in paths]
            for name, path in zip(names, paths):
                pytest(name, folder, [path])
            native.test_suite(name = folder, tests = names)
        else:
            pytest(folder, folder, paths)
