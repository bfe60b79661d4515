"""`bearing-tf doctor`."""

import os
import platform
import shutil
import subprocess
import sys
from argparse import Namespace
from importlib import metadata

from bearing_tf import __version__
from bearing_tf.cli.common import Commands, add_command, show

_PACKAGES = ("tensorflow", "keras", "numpy", "scipy", "scikit-learn", "ipywidgets")


def register(commands: Commands) -> None:
    add_command(commands, "doctor", doctor)


def doctor(args: Namespace) -> int:
    """Print versions, devices and data, and say why TensorFlow or a GPU is not working."""
    found = {"python": f"{platform.python_version()} on {platform.system()} {platform.machine()}"}
    found["bearing-tf"] = __version__
    found |= {name: _version(name) or "not installed" for name in _PACKAGES}
    probe = probe_device()
    if probe.returncode:
        found["device"] = f"Keras does not start: {why_no_tensorflow(probe)}"
    else:
        found["device"] = probe.stdout.strip()
        if found["device"].endswith("CPU"):
            found["why no GPU"] = why_no_gpu(found["device"])
    found |= _data()
    show(args, [{"check": check, "result": result} for check, result in found.items()])
    return int(probe.returncode != 0)


def probe_device() -> subprocess.CompletedProcess[str]:
    """Print the device in a process of its own, since an import can end in an illegal instruction."""
    code = "from bearing_tf.runtime import describe_device; print(describe_device())"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def why_no_tensorflow(probe: subprocess.CompletedProcess[str]) -> str:
    status, errors = probe.returncode, probe.stderr
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        return "there is no current TensorFlow for Intel Macs; on Apple silicon, use an Arm build of Python"
    if status in (-4, 0xC000001D):
        return "an illegal instruction; TensorFlow needs a processor, or virtual machine, with AVX"
    if "DLL load failed" in errors:
        return "a DLL is missing; install Microsoft's Visual C++ Redistributable"
    return errors.strip().rpartition("\n")[2] or f"it ended with status {status}"


def why_no_gpu(device: str) -> str:
    """`device` is what `probe_device` printed, which names the backend."""
    backend = "JAX" if "jax on" in device else "TensorFlow"
    if platform.system() == "Windows":
        return f"{backend} uses a GPU on Windows only inside WSL2"
    if platform.system() == "Darwin":
        return f"{backend} has no GPU support of its own on macOS"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides it"
    if not shutil.which("nvidia-smi"):
        return "no NVIDIA driver was found"
    if backend == "JAX":
        if os.environ.get("JAX_PLATFORMS", "").startswith("cpu"):
            return "JAX_PLATFORMS hides it"
        if not (_version("jax-cuda13-plugin") or _version("jax-cuda12-plugin")):
            return "JAX's CUDA plugin is missing; install `jax[cuda13]`"
        return "JAX cannot use the driver; `jax.devices('cuda')` says why"
    if not _version("nvidia-cudnn-cu12"):
        return "the CUDA libraries are missing; install the extra `gpu`, as docs/install.md shows"
    return "TensorFlow cannot use the driver; its log says why, with TF_CPP_MIN_LOG_LEVEL=0"


def _data() -> dict[str, str]:
    from bearing_tf.datasets.public import cwru, mfpt, pronostia
    from bearing_tf.storage import cache_folder, data_folder, data_set_folder

    runs = len(pronostia.bearings_present(data_set_folder("pronostia")))
    built = data_folder().glob("collections/*/manifest.json")
    return {
        "data folder": str(data_folder()),
        "cache folder": str(cache_folder()),
        "pronostia": f"{runs} of {len(pronostia.SNAPSHOTS)} runs",
        "cwru": f"{sum(1 for _ in cwru.file_contents())} of {len(cwru.load_cwru_table())} files",
        "mfpt": f"{sum(1 for _ in mfpt.file_contents())} of {len(mfpt.load_mfpt_table())} files",
        "collections": ", ".join(sorted(path.parent.name for path in built)) or "none",
    }
