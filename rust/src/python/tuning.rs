//! Lets tests force a search strategy, and see that it was used.

use std::collections::HashMap;

use pyo3::prelude::*;

use crate::params::{Effort, Tuning};

#[pyclass(name = "Tuning", module = "cartrs._core", frozen)]
pub struct PyTuning(pub Tuning);

#[pymethods]
impl PyTuning {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    #[pyo3(signature = (*, presort_rows=None, tiny_rows=None, screen_rows=None, max_bins=None, page_rows=None, on_demand_ratio=None, grows_in_place=true, parallel_work=None))]
    fn new(
        presort_rows: Option<usize>,
        tiny_rows: Option<usize>,
        screen_rows: Option<usize>,
        max_bins: Option<u8>,
        page_rows: Option<usize>,
        on_demand_ratio: Option<usize>,
        grows_in_place: bool,
        parallel_work: Option<usize>,
    ) -> Self {
        let usual = Tuning::default();
        Self(Tuning {
            presort_rows: presort_rows.unwrap_or(usual.presort_rows),
            tiny_rows: tiny_rows.unwrap_or(usual.tiny_rows),
            screen_rows: screen_rows.unwrap_or(usual.screen_rows),
            max_bins: max_bins.map_or(usual.max_bins, usize::from).max(1),
            page_rows: page_rows.unwrap_or(usual.page_rows).max(1),
            on_demand_ratio: on_demand_ratio.unwrap_or(usual.on_demand_ratio),
            grows_in_place,
            parallel_work: parallel_work.unwrap_or(usual.parallel_work),
            effort: Effort::counted(),
        })
    }

    fn effort(&self) -> HashMap<&'static str, usize> {
        let effort = &self.0.effort;
        HashMap::from([
            ("binned_nodes", effort.binned_nodes.get()),
            ("columns_ruled_out_by_blocks", effort.columns_ruled_out_by_blocks.get()),
            ("refined_columns", effort.refined_columns.get()),
            ("opened_rows", effort.opened_rows.get()),
            ("rebinned_nodes", effort.rebinned_nodes.get()),
            ("presorted_subtrees", effort.presorted_subtrees.get()),
            ("columns_ruled_out_by_bipartitions", effort.columns_ruled_out_by_bipartitions.get()),
            ("trees_in_place", effort.trees_in_place.get()),
            ("on_demand_sorts", effort.on_demand_sorts.get()),
        ])
    }
}
