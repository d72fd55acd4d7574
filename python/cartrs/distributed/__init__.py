"""Fitting and predicting on a Dask cluster. The model is the one a single machine fits.

These modules only decide which task runs where. Each task is a pure function of its
inputs, so Dask may spill, move or recompute any result.
"""

from cartrs.export._extras import import_extra

import_extra(
    "distributed",
    purpose="Fitting on a cluster",
    install='"dask[array,dataframe,distributed]"',
)

from cartrs.distributed._fitting import fit  # noqa: E402
from cartrs.distributed._prediction import predict, predict_proba  # noqa: E402

__all__ = ["fit", "predict", "predict_proba"]
