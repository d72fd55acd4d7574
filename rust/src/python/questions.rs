//! Questions as Python reads them: one split's, or a summary of all about each feature.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::gateway::enter;
use crate::tree::{Question, Rule, Side, Tree, Usage};

/// By feature, for those that are asked about.
pub type PyUsage = BTreeMap<usize, FeatureUsage>;

/// See [`Usage`].
#[derive(Clone, IntoPyObject)]
pub struct FeatureUsage {
    is_split_on: bool,
    is_pooled: bool,
    levels: Option<Vec<u32>>,
    thresholds: Option<[f64; 2]>,
}

/// It reads every split, and opening a file asks three times, so the answer is kept in `known`.
pub fn usage(py: Python, trees: &[Tree], known: &OnceLock<PyUsage>) -> PyResult<PyUsage> {
    if let Some(known) = known.get() {
        return Ok(known.clone());
    }
    let convert = |(feature, Usage { is_split_on, is_pooled, levels, thresholds })| {
        let levels = levels.map(Vec::from_iter);
        (feature, FeatureUsage { is_split_on, is_pooled, levels, thresholds })
    };
    let found = enter(py, || Ok(Usage::by_feature(trees).into_iter().map(convert).collect()))?;
    Ok(known.get_or_init(|| found).clone())
}

/// The split's own question, and then its surrogates, with the fields of Python's `Question`.
pub fn describe<'py>(py: Python<'py>, rule: &Rule) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    let tuple = |feature: u32, question: &Question, is_reversed: bool, scores: [f64; 2]| {
        let (threshold, listed, others) = match question {
            Question::AtMost(threshold) => (*threshold, [].as_slice(), None),
            Question::Among(levels) => (f64::NAN, levels.listed(), levels.others()),
        };
        let on = |side| {
            let levels = listed.iter().filter(|entry| entry.1 == side).map(|entry| entry.0);
            PyTuple::new(py, levels.collect::<Vec<_>>())
        };
        let (left, right, [agreement, adjusted]) = (on(Side::Left)?, on(Side::Right)?, scores);
        let others_go_left = others.map(|side| side == Side::Left);
        (feature, threshold, left, right, is_reversed, agreement, adjusted, others_go_left)
            .into_pyobject(py)
    };
    let surrogates = rule.surrogates().iter().map(|surrogate| {
        tuple(
            surrogate.feature,
            &surrogate.question,
            surrogate.is_reversed,
            [surrogate.agreement, surrogate.adjusted],
        )
    });
    std::iter::once(tuple(rule.feature, &rule.question, false, [1.0; 2]))
        .chain(surrogates)
        .collect()
}
