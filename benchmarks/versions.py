"""The machine, and the versions of the libraries that are timed."""

import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings

PEERS = "scikit-learn scikit-learn-intelex xgboost lightgbm onnxruntime tl2cgen shap"


def run(settings: Settings) -> None:
    """Print the processor, which Linux names, and each peer that is installed."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    model = processor[1] if processor else platform.machine()
    # XGBoost also comes as xgboost-cpu.
    found = {d.name.removesuffix("-cpu"): d.version for d in distributions()}
    peers = [f"{name} {found[name]}" for name in PEERS.split() if name in found]
    if shutil.which("Rscript"):
        command = ["Rscript", "-e", 'cat("rpart", format(packageVersion("rpart")))']
        peers.append(subprocess.check_output(command, text=True))
    print_header("Machine", "Threads", "Python", "Peers")
    machine = f"{model}, {os.cpu_count()} cores"
    print_row(machine, settings.threads, platform.python_version(), ", ".join(peers))
