//! Preferring cheap features: a cut's gain is divided by its feature's cost when features compete.
//!
//! Features of equal cost are searched together in the usual way, so no bound or screen has to
//! know of costs. Only the winners of those searches are compared here.

use super::{Cut, TieRule};

#[derive(Clone, Copy)]
pub struct FeatureCosts<'a>(pub &'a [f64]);

impl FeatureCosts<'_> {
    /// A merit for each unit of cost. That of a cut which gains nothing is only its evenness.
    pub fn discount(self, merit: f64, feature: u32) -> f64 {
        self.0.get(feature as usize).filter(|_| merit > 0.0).map_or(merit, |cost| merit / cost)
    }

    /// The best cut for its cost among the `slots`, which are positions in `features`.
    ///
    /// `search` gives the best cut of some of them, along with whatever else describes it. Merits
    /// within the `tolerance` are tied.
    #[cold]
    pub fn best_cut<T>(
        self,
        (features, slots): (&[u32], &[usize]),
        (tie_rule, tolerance): (TieRule, f64),
        search: &mut dyn FnMut(&[usize]) -> Option<T>,
        cut_of: fn(&T) -> Cut,
    ) -> Option<T> {
        let cost = |&slot: &usize| self.0[features[slot] as usize];
        let mut slots = slots.to_vec();
        slots.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        let mut winners: Vec<T> =
            slots.chunk_by(|a, b| cost(a) == cost(b)).filter_map(search).collect();
        winners.sort_by_key(|winner| cut_of(winner).feature);

        let cuts = winners.iter().map(cut_of);
        let at_least = cuts.clone().map(|cut| self.discount(cut.merit - tolerance, cut.feature));
        let floor = at_least.reduce(f64::max)?;
        let finalists = cuts.filter(|cut| self.discount(cut.merit, cut.feature) >= floor);
        let best = tie_rule.best_cut(finalists)?;
        winners.into_iter().find(|winner| cut_of(winner).feature == best.feature)
    }
}
