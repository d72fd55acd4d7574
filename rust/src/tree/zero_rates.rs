//! Keeping a refitted Poisson tree from predicting zero, under which any event is impossible.
//!
//! Growth leaves an event in every leaf, but the rows that a tree is refitted on may not.

use super::{Nodes, Tree};
use crate::error::Result;

impl Tree {
    /// The same Poisson tree, with a positive rate for each branch whose rows have no events.
    ///
    /// Such a branch is given one imaginary row at its parent's rate, so its own rate is the
    /// parent's over one plus its rows. That is below its sibling's, as zero was, so monotonic
    /// constraints still hold.
    pub fn without_zero_rates(self) -> Result<Self> {
        let (raw, width) = (&self.contents().values, self.values_per_node());
        if !raw.contains(&0.0) {
            return Ok(self);
        }
        let mut rates = raw.clone();
        for (id, children) in Nodes::upwards(&self.contents().right_children).rev() {
            for (child, output) in
                children.into_iter().flat_map(|it| (0..width).map(move |at| (it, at)))
            {
                let (own, above) = (child * width + output, id * width + output);
                if raw[own] == 0.0 {
                    // Below the first node without events, the whole branch keeps that node's rate.
                    let n_rows = if raw[above] > 0.0 { self.nodes()[child].n_rows } else { 0 };
                    rates[own] = rates[above] / (1.0 + f64::from(n_rows));
                }
            }
        }
        self.with_values(&rates, self.header().clone())
    }
}
