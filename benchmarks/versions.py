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
# Widest first. They matter more to cartrs than to its peers.
VECTORS = [("avx512f", "AVX-512"), ("avx2", "AVX2")]


def run(settings: Settings) -> None:
    """Print the processor, which Linux names, and each peer that is installed."""
    facts = Path("/proc/cpuinfo").read_text()
    processor = re.search(r"model name\s*: (.*)", facts)
    model = processor[1] if processor else platform.machine()
    vectors = next((name for flag, name in VECTORS if flag in facts), "128-bit vectors")
    # XGBoost also comes as xgboost-cpu.
    found = {d.name.removesuffix("-cpu"): d.version for d in distributions()}
    peers = [f"{name} {found[name]}" for name in PEERS.split() if name in found]
    if shutil.which("Rscript"):
        command = ["Rscript", "-e", 'cat("rpart", format(packageVersion("rpart")))']
        peers.append(subprocess.check_output(command, text=True))
    print_header("Machine", "Threads", "Python", "Peers")
    machine = f"{model} with {vectors}, {os.cpu_count()} cores"
    print_row(machine, settings.threads, platform.python_version(), ", ".join(peers))
