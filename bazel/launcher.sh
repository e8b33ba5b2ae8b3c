#!/usr/bin/env bash
# The template of every executable that python.bzl makes.
set -euo pipefail

runfiles="$0.runfiles"
[[ -d "$runfiles" ]] || runfiles="$RUNFILES_DIR"
root="$(cd "$runfiles/%workspace%" && pwd)"
environment="$(<"$root/%location%")"

# Of the project's code, only the target's declared dependencies can be imported.
export PYTHONPATH="$root"
# Bazel rebuilds runfiles trees, so bytecode is kept with the environment.
export PYTHONPYCACHEPREFIX="$environment/bytecode"
unset PYTHONDONTWRITEBYTECODE PYTHONHOME

%prepare%
exec "$environment/venv/bin/"%command% "$@"
