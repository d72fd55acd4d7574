//! The splits that are worth finishing at a node.

use crate::data::Table;
use crate::split::Gap;
use crate::tree::{Question, Rule};

/// How many of a branch's own lower splits, and how many other features' best cuts, are tried.
const PROMOTED: usize = 3;
const RUNNERS_UP: usize = 5;

#[derive(Clone, PartialEq)]
pub struct Candidate {
    pub feature: u32,
    /// `None` stands for the feature's best cut.
    pub question: Option<Question>,
}

impl From<&Rule> for Candidate {
    fn from(rule: &Rule) -> Self {
        Self { feature: rule.feature, question: Some(rule.question.clone()) }
    }
}

/// A node's rows, and what has been tried on them.
pub struct Candidates<'a> {
    table: Table<'a>,
    rows: &'a [u32],
    tried: Vec<Candidate>,
}

impl<'a> Candidates<'a> {
    pub fn new(table: Table<'a>, rows: &'a [u32]) -> Self {
        Self { table, rows, tried: Vec::new() }
    }

    /// Takes up to `limit` of the `offers` that suit the node and have not been tried.
    pub fn take(
        &mut self,
        offers: impl IntoIterator<Item = Candidate>,
        limit: usize,
    ) -> Vec<Candidate> {
        let admit = |offer| self.adapted(offer).filter(|it| self.mark_tried(it.clone()));
        offers.into_iter().filter_map(admit).take(limit).collect()
    }

    /// Returns whether it is new.
    pub fn mark_tried(&mut self, candidate: Candidate) -> bool {
        let is_new = !self.tried.contains(&candidate);
        self.tried.extend(is_new.then_some(candidate));
        is_new
    }

    /// Makes a question from another node what a search of this one would have written: a
    /// threshold midway between its values, or a set that has a side for each of its levels.
    fn adapted(&self, Candidate { feature, question }: Candidate) -> Option<Candidate> {
        let Some(question) = question else { return Some(Candidate { feature, question }) };
        let values = present_values(&self.table, feature, self.rows);
        let question = match question {
            Question::Among(_) => {
                values.iter().all(|&level| question.side(level).is_some()).then_some(question)
            }
            Question::AtMost(cut) => {
                let lower = values.iter().copied().filter(|&it| it <= cut).reduce(f64::max)?;
                let upper = values.iter().copied().filter(|&it| it > cut).reduce(f64::min);
                let gap = upper.map_or(Gap::ABOVE_ALL, |upper| Gap { lower, upper });
                let has_other_side = upper.is_some() || values.len() < self.rows.len();
                has_other_side.then(|| Question::AtMost(gap.threshold()))
            }
        };
        question.map(|question| Candidate { feature, question: Some(question) })
    }
}

/// The first candidates, likeliest first: the `strongest` splits of the branch that is there, the
/// best cuts of the best `features`, and then cuts at every feature's median and quartiles. Those
/// gain little at once, but find features that matter only together.
pub fn openings<'a>(
    table: Table<'a>,
    sample: &'a [u32],
    strongest: Vec<Candidate>,
    features: &'a [u32],
    has_levels: impl Fn(u32) -> bool + Copy + 'a,
) -> impl Iterator<Item = Candidate> + 'a {
    let best_cut = |feature| Candidate { feature, question: None };
    let at_quantile = move |feature, quarters: usize| {
        if has_levels(feature) {
            return Some(best_cut(feature));
        }
        let mut values = present_values(&table, feature, sample);
        let highest = values.iter().copied().reduce(f64::max)?;
        let rank = (values.len() - 1) * quarters / 4;
        let cut = values.select_nth_unstable_by(rank, f64::total_cmp).1.min(highest.next_down());
        Some(Candidate { feature, question: Some(Question::AtMost(cut)) })
    };
    let medians = features.iter().map(|&feature| (feature, 2));
    let quartiles = features.iter().flat_map(|&feature| [(feature, 1), (feature, 3)]);
    // The best feature's best cut is the greedy split.
    let runners_up = features.iter().skip(1).take(RUNNERS_UP);
    (strongest.into_iter().take(PROMOTED))
        .chain(runners_up.map(move |&feature| best_cut(feature)))
        .chain(medians.chain(quartiles).filter_map(move |(feature, at)| at_quantile(feature, at)))
}

/// The threshold with the least loss, given each value and how much more it loses on the left.
pub fn cheapest_threshold(mut extra_losses: Vec<(f64, f64)>) -> Option<f64> {
    extra_losses.retain(|(value, _)| !value.is_nan());
    extra_losses.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut total = 0.0;
    let totals = extra_losses.chunk_by(|a, b| a.0 == b.0).map(|equal| {
        total += equal.iter().map(|(_, loss)| loss).sum::<f64>();
        (equal[0].0, total)
    });
    totals.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(value, _)| value)
}

fn present_values(table: &Table, feature: u32, rows: &[u32]) -> Vec<f64> {
    let mut values = Vec::new();
    table.gather(feature as usize, rows, &mut values);
    values.retain(|value| !value.is_nan());
    values
}
