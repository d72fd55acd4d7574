//! The steps that both orders of growth take: when to stop, and what to record.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::assembly::{self, Part};
use super::stopping::StoppingRules;
use super::{HeldOut, MisclassificationCosts, Remote, monotone};
use crate::criterion::Summary;
use crate::error::{Result, require};
use crate::params::GAIN_TOLERANCE;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::runtime::threads::Workers;
use crate::search::{
    Context, Division, Found, Lineage, NodeRows, Primary, Query, Scratch, Searchable,
};
use crate::split::Draw;
use crate::tree::{Figures, Rule, Side, Split, Surrogates};

/// A node that has its rows, and has yet to become a leaf or a split.
pub struct OpenNode<C: Searchable> {
    pub rows: Box<NodeRows<C>>,
    /// The number of rows in nodes to its left.
    pub offset: usize,
    pub lineage: Lineage,
    /// Its number, if the rows are [`Remote`].
    pub remote_id: usize,
    pub held_out: Option<HeldOut>,
}

impl<C: Searchable> OpenNode<C> {
    pub fn new(rows: Box<NodeRows<C>>, lineage: Lineage) -> Self {
        Self { rows, offset: 0, lineage, remote_id: 0, held_out: None }
    }

    pub fn position(&self) -> assembly::Position {
        (self.offset, self.lineage.depth)
    }
}

/// A split that the stopping rules accept.
pub struct Choice {
    pub split: Split,
    /// Whether the node has missing values, which have then chosen their side.
    pub(super) meets_missing: bool,
    pub(super) float32_misplaced: u32,
    pub(super) credible_rows: u32,
    /// Whether an outline asked for it, and so may ask to split its children.
    pub is_given: bool,
    /// How much less a gain can be and still tie with this one.
    pub tolerance: f64,
}

impl Choice {
    /// One that is only to be recorded.
    pub fn settled(split: Split, float32_misplaced: u32) -> Self {
        let (meets_missing, credible_rows, is_given, tolerance) = Default::default();
        Self { split, meets_missing, float32_misplaced, credible_rows, is_given, tolerance }
    }
}

pub struct Grower<'a, C: Searchable> {
    pub context: Context<'a, C>,
    pub remote: Option<&'a dyn Remote<C>>,
    pub vote_weights: Option<&'a [f64]>,
    pub costs: Option<&'a MisclassificationCosts<'a>>,
    pub workers: Workers,
    pub n_rows: usize,
    /// As a fraction and an exponent.
    pub root_weight: (f64, i32),
    pub gain_exponent: i32,
    pub root_lacks_cut: AtomicBool,
    pub stopping: StoppingRules,
}

impl<C: Searchable> Grower<'_, C> {
    fn depth_left(&self, depth: usize) -> usize {
        self.stopping.max_depth.saturating_sub(depth)
    }

    #[inline]
    fn may_split(&self, node: &Summary<C::Detail>, depth: usize) -> bool {
        !node.is_pure && self.stopping.allow_split(depth, node.n_rows, node.weight)
    }

    pub fn is_worth_sharing(&self, open: &OpenNode<C>) -> bool {
        open.rows.n_values(&self.context) >= self.context.tuning.parallel_work
    }

    pub fn query<'s>(&'s self, lineage: &'s Lineage, workers: Workers) -> Query<'s, C> {
        let context = &self.context;
        let draw = Draw::new(context.params, context.table.n_columns(), lineage.random);
        Query { context, draw, lineage, workers }
    }

    /// The node's weight over the root's.
    fn share(&self, node: &Summary<C::Detail>) -> f64 {
        libm::scalbn(node.weight, -self.root_weight.1) / self.root_weight.0
    }

    /// The node's loss as a leaf, in the units of gains.
    pub fn risk(&self, node: &Summary<C::Detail>) -> f64 {
        self.share(node) * libm::scalbn(node.impurity, -self.gain_exponent)
    }

    /// The split to make, or `None` if the node is a leaf.
    pub fn choose(
        &self,
        open: &mut OpenNode<C>,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Option<Choice> {
        let (context, node) = (&self.context, &open.rows.summary);
        if !self.needs_search(node, open.lineage.depth, open.held_out.as_ref()) {
            return None;
        }
        let query = self.query(&open.lineage, workers);
        checkpoint_if_long(node.n_rows.max(open.rows.n_values(context) / 64));
        if self.is_worth_sharing(open) {
            // Other threads may be about to take as much.
            let n_takers = if workers.is_serial() { self.workers.threads().min(2) } else { 1 };
            let bytes = open.rows.footprint(&query);
            // A check takes two system calls. One at the root shows that there is room for small needs.
            if open.lineage.depth == 0 || !memory::is_in_headroom(bytes * self.workers.threads()) {
                memory::ensure(bytes * n_takers, "a node's rows");
            }
        }
        let found = match self.remote {
            None => open.rows.search(&query, scratch),
            Some(remote) => remote.search(open.remote_id, node, &query),
        };
        if open.lineage.depth == 0 {
            self.root_lacks_cut.store(found.is_none(), Ordering::Relaxed);
        }
        self.accept(found?)
    }

    #[inline]
    pub fn needs_search(
        &self,
        node: &Summary<C::Detail>,
        depth: usize,
        held_out: Option<&HeldOut>,
    ) -> bool {
        let loss = || node.impurity.is_normal().then(|| self.risk(node));
        self.may_split(node, depth) && held_out.is_none_or(|held_out| held_out.needs_branch(loss))
    }

    /// The split that was `found`, if it gains enough.
    #[inline(always)]
    pub fn accept(&self, found: Found) -> Option<Choice> {
        let (gain, tolerance) = (found.cut.merit, found.node_loss * GAIN_TOLERANCE);
        let least = self.context.params.min_impurity_decrease;
        let is_enough =
            least == 0.0 || (gain > 0.0 && self.decrease(gain + tolerance, found.exponent) > least);
        is_enough.then(|| self.choice(found))
    }

    /// A `loss` in units of `2^exponent`, for each unit of the root's weight.
    fn decrease(&self, loss: f64, exponent: i32) -> f64 {
        libm::scalbn(loss / self.root_weight.0, exponent - self.root_weight.1)
    }

    #[inline]
    pub fn choice(&self, found: Found) -> Choice {
        let Found { cut, rule, float32_misplaced, credible_rows, node_loss, exponent } = found;
        let decrease = |loss| self.decrease(loss, exponent - self.gain_exponent);
        Choice {
            split: Split { rule, gain: decrease(cut.merit.max(0.0)) },
            meets_missing: cut.missing.is_some(),
            float32_misplaced,
            credible_rows,
            is_given: false,
            tolerance: decrease(node_loss * GAIN_TOLERANCE),
        }
    }

    /// Appends the node to `nodes` as a split, and returns its children.
    pub fn split(
        &self,
        mut open: OpenNode<C>,
        mut choice: Choice,
        nodes: &mut Part,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Result<[OpenNode<C>; 2]> {
        let (context, depth) = (&self.context, open.lineage.depth + 1);
        let places_all = self.add_surrogates(&open, &mut choice.split, workers, scratch);
        let (rule, depth_left) = (&choice.split.rule, self.depth_left(depth));
        let may_split =
            &|child: &Summary<C::Detail>| self.may_split(child, depth) || choice.is_given;
        let division = Division { context, rule, may_split, depth_left, workers };
        let [(left_id, left), (right_id, right)] = match self.remote {
            None => open.rows.divide(&division, scratch).map(|rows| (0, rows)),
            Some(remote) => {
                remote.children(open.remote_id).map(|(id, node)| (id, NodeRows::without_rows(node)))
            }
        };
        let children = [&left.summary, &right.summary];
        require!(
            children.iter().all(|child| child.n_rows > 0),
            "X changed while the tree was being fitted"
        );
        if !(choice.meets_missing || context.limits.skips_missing) {
            choice.split.rule.missing = Side::heavier(children.map(|child| child.weight));
        }
        if !places_all && let Some(fall) = self.fall(&open.rows.summary, children) {
            choice.split.gain = if fall < choice.tolerance { 0.0 } else { fall };
        }
        let is_rising = context.params.is_rising(choice.split.rule.feature);
        open.lineage.credible_rows.set(choice.split.rule.feature, choice.credible_rows);
        let mut held_out = HeldOut::divide(open.held_out.take(), &context.table, &choice.split);
        self.record(&open.rows.summary, open.lineage.range, Some(&choice), nodes);

        let ranges = match is_rising {
            None => [open.lineage.range; 2],
            Some(is_rising) => {
                monotone::divide(context.criterion, open.lineage.range, is_rising, children)
            }
        };
        let offsets = [open.offset, open.offset + left.summary.n_rows];
        let mut child = |side: usize, remote_id, rows| OpenNode {
            rows,
            offset: offsets[side],
            lineage: open.lineage.child(side, ranges[side]),
            remote_id,
            held_out: held_out[side].take(),
        };
        Ok([child(0, left_id, left), child(1, right_id, right)])
    }

    /// Gives the split its surrogates, if the fit uses them. Returns false if it left rows
    /// out of its gain.
    #[inline]
    fn add_surrogates(
        &self,
        open: &OpenNode<C>,
        split: &mut Split,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> bool {
        let Some(max_surrogates) = self.context.params.max_surrogates else { return true };
        let Rule { feature, ref question, .. } = split.rule;
        let (weights, held_out) = (self.vote_weights, open.held_out.as_ref().map(HeldOut::rows));
        let primary = Primary { feature, question, weights, max_surrogates, held_out };
        let found =
            open.rows.find_surrogates(&primary, &self.query(&open.lineage, workers), scratch);
        split.rule.missing = found.heavier;
        split.rule.surrogates =
            Some(Arc::new(Surrogates { ranked: found.surrogates, present_gain: split.gain }));
        found.places_all
    }

    /// The gain from a node to its children, unless an impurity has left the range of floats.
    pub fn fall(
        &self,
        node: &Summary<C::Detail>,
        children: [&Summary<C::Detail>; 2],
    ) -> Option<f64> {
        let [left, right] = children.map(|child| self.risk(child));
        node.impurity.is_normal().then(|| self.risk(node) - (left + right))
    }

    pub fn record_leaf(&self, open: &OpenNode<C>, part: &mut Part) {
        self.record(&open.rows.summary, open.lineage.range, None, part);
    }

    /// Appends the node to `part`, as a leaf if there is no `choice`. Its values are kept in `range`.
    pub fn record(
        &self,
        node: &Summary<C::Detail>,
        range: [f64; 2],
        choice: Option<&Choice>,
        part: &mut Part,
    ) {
        let &Summary { n_rows, weight, impurity, .. } = node;
        let Part { nodes, values, class_counts } = part;
        class_counts.clear();
        self.context.criterion.push_class_counts(node, class_counts);
        values.clear();
        self.context.criterion.push_value(node, values);
        let mut raw_shares = Vec::new();
        if !self.context.params.monotonic_cst.is_empty() {
            // Clipping would hide the mix of classes. Without weights, their counts tell it.
            if class_counts.is_empty() {
                monotone::keep_counts(values, n_rows, class_counts);
            } else {
                raw_shares.clone_from(values);
                self.costs.inspect(|costs| costs.to_probabilities(&mut raw_shares));
            }
        }
        let unclipped = self.costs.map(|costs| (costs, values.clone()));
        if range != Lineage::UNBOUNDED {
            monotone::clip(values, range);
        }
        let error = unclipped.and_then(|(costs, shares)| costs.settle(&shares, values));
        let error = error.map(|error| error * self.share(node));
        let (n_rows, raw_shares) = (n_rows as u32, &raw_shares);
        let figures = Figures { n_rows, weight, impurity, values, class_counts, raw_shares, error };
        match choice {
            None => nodes.push_leaf(&figures),
            Some(choice) => {
                nodes.push_recorded_split(&choice.split, choice.float32_misplaced, &figures)
            }
        }
    }
}
