//! Reading the settings of a fit.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::params::{Params, PruneOn, Splitter};

impl FromPyObject<'_, '_> for Params {
    type Error = PyErr;

    fn extract(params: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self {
            splitter: params.getattr("splitter")?.extract()?,
            monotonic_cst: params.getattr("monotonic_cst")?.extract()?,
            feature_costs: params.getattr("feature_costs")?.extract()?,
            max_depth: params.getattr("max_depth")?.extract()?,
            min_samples_split: params.getattr("min_samples_split")?.extract()?,
            min_samples_leaf: params.getattr("min_samples_leaf")?.extract()?,
            min_weight_fraction_leaf: params.getattr("min_weight_fraction_leaf")?.extract()?,
            min_impurity_decrease: params.getattr("min_impurity_decrease")?.extract()?,
            max_leaf_nodes: params.getattr("max_leaf_nodes")?.extract()?,
            max_features: params.getattr("max_features")?.extract()?,
            seed: params.getattr("seed")?.extract()?,
            min_level_count: params.getattr("min_level_count")?.extract()?,
            max_surrogates: params.getattr("max_surrogates")?.extract()?,
            allows_zero_rates: params.getattr("allows_zero_rates")?.extract()?,
            prune_on: params.getattr("prune_on")?.extract()?,
            ccp_alpha: params.getattr("ccp_alpha")?.extract()?,
            time_limit: params.getattr("time_limit")?.extract()?,
            ..Self::default()
        })
    }
}

impl FromPyObject<'_, '_> for Splitter {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        match name.extract::<String>()?.as_str() {
            "best" => Ok(Self::Best),
            "lookahead" => Ok(Self::Lookahead),
            "random" => Ok(Self::Random),
            "optimal" => Ok(Self::Optimal),
            name => Err(PyValueError::new_err(format!("unknown splitter {name:?}"))),
        }
    }
}

impl FromPyObject<'_, '_> for PruneOn {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        let name: &str = &name.extract::<String>()?;
        let known = [Self::Impurity, Self::Error].into_iter().find(|risk| risk.name() == name);
        known.ok_or_else(|| PyValueError::new_err(format!("unknown prune_on {name:?}")))
    }
}

impl PruneOn {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Impurity => "impurity",
            Self::Error => "error",
        }
    }
}
