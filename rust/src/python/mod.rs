//! The `cartrs._core` extension module. It converts arguments and holds no tree logic.

mod allocator;
mod cluster;
mod editing;
mod fit;
mod forest;
mod forest_fit;
mod gateway;
mod nodes;
mod objects;
mod params;
mod questions;
mod table;
mod target;
mod threads;
mod tree;
mod tuning;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::cluster::{PyPlan, make_plan, merge_inventories, pools_by_evidence, take_inventory};
    #[pymodule_export]
    use super::editing::{competitors, quantiles_by_leaf, refit, sum_by_leaf, with_split};
    #[pymodule_export]
    use super::forest_fit::{
        drawn_rows, grow_drawn, grow_forest, leaf_rows, out_of_bag_importances, out_of_bag_scores,
        tree_seeds,
    };
    #[pymodule_export]
    use super::threads::{count_threads, set_thread_limit, thread_limit};
    #[pymodule_export]
    use super::{
        fit::grow, forest::PyForest, objects::read_objects, tree::PyTree, tuning::PyTuning,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        super::threads::prepare_for_forks(module)
    }
}
