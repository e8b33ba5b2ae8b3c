"""Installs conda-forge's Bazel on a machine with no conda: `install_bazel.py VERSION FOLDER`."""

import asyncio
import os
import sys

import rattler


async def main(version: str, folder: str) -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], [f"bazel={version}"], virtual_packages=machine)
    await rattler.install(packages, folder, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can crash a Python that shuts down in the usual way.
