"""A repository rule that makes the project's virtual environment from a lock file."""

_PYTHONS = ["python3.11", "python3.12", "python3", "python"]
_PROBE = "import sys; assert (3, 11) <= sys.version_info < (3, 13), sys.version; print(sys.executable)"
_TIMEOUT_SECONDS = 4 * 3600  # The GPU lock is several gigabytes.

def _python_environment(ctx):
    locks = {name: label for label, name in ctx.attr.locks.items()}
    choice = ctx.getenv("VTG_LOCK", "cpu") if len(locks) > 1 else locks.keys()[0]
    if choice not in locks:
        fail("VTG_LOCK is %r. Choices: %s." % (choice, ", ".join(locks)))

    # Reading a lock makes Bazel install again when it changes. Targets depend on this copy.
    ctx.file("lock.txt", ctx.read(locks[choice]), executable = False)
    ctx.file("installer.txt", ctx.read(ctx.attr.installer), executable = False)

    python = _find_python(ctx)
    uv = _install_uv(ctx, python)
    ctx.report_progress("Installing %s" % locks[choice].name)
    _run(ctx, [uv, "venv", "--no-project", "--python", python, "venv"])
    _run(ctx, [uv, "pip", "sync", "--python=venv", "--require-hashes", "lock.txt"], _index(ctx, python))
    ctx.delete("installer")

    ctx.file("location.txt", str(ctx.path(".")), executable = False)
    ctx.file("BUILD", 'exports_files(["location.txt", "lock.txt"])\n', executable = False)

def _find_python(ctx):
    chosen = ctx.getenv("VTG_PYTHON")
    names = [chosen] if chosen else _PYTHONS
    reasons = []
    for name in names:
        result = ctx.execute([name, "-c", _PROBE])
        if result.return_code == 0:
            return result.stdout.strip()
        reasons.append("\n  %s: %s" % (name, result.stderr.strip().rpartition("\n")[2]))
    fail("Found no Python 3.11 or 3.12. Name one in VTG_PYTHON. Tried:" + "".join(reasons))

def _install_uv(ctx, python):
    """Installs uv, which unpacks wheels in parallel and links them from its cache."""
    ctx.report_progress("Installing uv")
    if ctx.execute([python, "-m", "pip", "--version"]).return_code != 0:
        _run(ctx, [python, "-m", "venv", "installer/pip"])
        python = ctx.path("installer/pip/bin/python")
    pip_install = [python, "-m", "pip", "install", "--no-deps", "--require-hashes"]
    _run(ctx, pip_install + ["--target=installer/uv", "--requirement=installer.txt"])
    uv = ctx.path("installer/uv/bin/uv")
    if not uv.exists:  # Every line of the locks is limited to the same platforms.
        fail("The locks cover CPython on Linux (x86-64 and Arm) and on Apple silicon, not this platform.")
    return uv

def _index(ctx, python):
    """Tells uv of the mirror that pip is set up to use, unless uv has been given its own."""
    if "UV_DEFAULT_INDEX" in ctx.os.environ or "UV_INDEX_URL" in ctx.os.environ:
        return {}
    settings = ctx.execute([python, "-m", "pip", "config", "list"]).stdout.splitlines()
    values = {line.partition("=")[0]: line.partition("=")[2].strip("'") for line in settings}
    for section in [":env:", "install", "global"]:
        if section + ".index-url" in values:
            return {"UV_DEFAULT_INDEX": values[section + ".index-url"]}
    return {}

def _run(ctx, command, environment = {}):
    result = ctx.execute(command, environment = environment, timeout = _TIMEOUT_SECONDS)
    if result.return_code != 0:
        words = " ".join([str(word) for word in command])
        fail("`%s` failed:\n%s%s" % (words, result.stdout, result.stderr))

python_environment = repository_rule(
    implementation = _python_environment,
    doc = "Installs its lock, or the one that VTG_LOCK names, for the Python that VTG_PYTHON names or PATH has.",
    attrs = {
        "installer": attr.label(doc = "A lock that holds uv.", mandatory = True),
        "locks": attr.label_keyed_string_dict(doc = "Each lock's name.", mandatory = True),
    },
)
