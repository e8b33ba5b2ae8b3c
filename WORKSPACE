workspace(name = "vtg_tf")

load("//bazel:environment.bzl", "python_environment")

python_environment(
    name = "python",
    installer = "//bazel:requirements_installer.txt",
    locks = {
        "//bazel:requirements_cpu.txt": "cpu",
        "//bazel:requirements_gpu.txt": "gpu",
    },
)

# Only //tests:reference installs this.
python_environment(
    name = "addons",
    installer = "//bazel:requirements_installer.txt",
    locks = {"//bazel:requirements_addons.txt": "addons"},
)
