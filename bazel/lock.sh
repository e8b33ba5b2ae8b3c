#!/usr/bin/env bash
# Writes the lock files from pyproject.toml. Needs uv. Pins that still fit are kept, unless you
# pass --upgrade or --upgrade-package=NAME.
set -euo pipefail
cd "$(dirname "$0")/.."

lock() {
  uv pip compile --quiet --universal --python-version=3.11 --generate-hashes --no-annotate \
    --custom-compile-command=bazel/lock.sh "$@"
}

lock pyproject.toml --extra=dev --output-file=bazel/requirements_cpu.txt "$@"
lock pyproject.toml --extra=dev --extra=gpu --constraint=bazel/requirements_cpu.txt \
  --output-file=bazel/requirements_gpu.txt "$@"
# The image's: the same pins, without the tools of development.
lock pyproject.toml --constraint=bazel/requirements_cpu.txt \
  --output-file=bazel/requirements_image.txt "$@"
# The reference for our decoders. It ended in 2024, so it keeps an old TensorFlow and Python 3.11.
only="python_version == '3.11' and platform_machine == 'x86_64'"
printf "%s; $only\n" tensorflow-cpu==2.15.1 tensorflow-addons==0.23.0 |
  lock - --output-file=bazel/requirements_addons.txt "$@"
echo uv | lock - --output-file=bazel/requirements_installer.txt "$@"
# scripts/test.sh installs Bazel with this, in any `python3`, so our limits on Python do not apply.
echo py-rattler | lock - --no-config --output-file=bazel/requirements_conda.txt "$@"
