//! The best split that each feature has to offer one node.

use super::{Job, Origin, outline};
use crate::error::Result;
use crate::runtime::interrupt::checkpoint;
use crate::search::{NodeRows, Scratch, Searchable};
use crate::split::{Cut, FeatureCosts};
use crate::tree::Rule;

impl Job<'_> {
    /// The splits of the node that the outline leaves to grow, best for their cost first, each with
    /// its gain.
    pub fn competitors<C: Searchable>(
        self,
        criterion: &C,
        rows: Vec<u32>,
    ) -> Result<Vec<(Rule, f64)>> {
        let (context, scratch) = (self.context(criterion), &mut Scratch::default());
        let rows = NodeRows::root(&context, rows, self.prepared.nonzeros.clone(), self.workers);
        let origin = Origin::at_root(criterion, &rows.summary, self.params.seed);
        let (grower, root) = self.start(context, None, rows, origin)?;
        let Some(mut node) = outline::follow(&grower, self.outline, root, scratch)?.open.pop()
        else {
            return Ok(Vec::new());
        };
        let workers = self.workers.only_if(grower.is_worth_sharing(&node));
        let query = grower.query(&node.lineage, workers);
        // A search of all features settles any tie for first place, and bins or sorts the rows.
        let Some(winner) = node.rows.best_split_of(None, &query, scratch) else {
            return Ok(Vec::new());
        };
        let others = grower.context.useful_features().filter(|&it| it != winner.rule.feature);
        let mut found = Vec::from_iter(others.filter_map(|feature| {
            checkpoint();
            node.rows.best_split_of(Some(feature), &query, scratch)
        }));
        let worth =
            |cut: Cut| FeatureCosts(&self.params.feature_costs).discount(cut.merit, cut.feature);
        found.sort_by(|a, b| worth(b.cut).total_cmp(&worth(a.cut)));
        let splits = std::iter::once(winner).chain(found).map(|found| grower.choice(found).split);
        Ok(splits.map(|it| (it.rule, libm::scalbn(it.gain, grower.gain_exponent))).collect())
    }
}
