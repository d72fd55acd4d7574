//! Working out every figure of a tree from other rows, whose leaves are known.

use std::ops::Range;
use std::sync::Arc;

use super::{Choice, Grower, Grown, Job, OpenNode, Origin, Part, monotone};
use crate::criterion::Summary;
use crate::error::Result;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::interrupt::checkpoint_at;
use crate::search::{Members, NodeRows, Searchable};
use crate::tree::{Figures, Rule, Side, Split, Surrogate, Surrogates, Tree};

enum Waiting<C: Searchable> {
    Reached(OpenNode<C>),
    /// No row comes here, so it keeps these values of its parent's.
    Empty(Vec<f64>),
}

impl Job<'_> {
    /// The same questions as `tree` asks, with the figures of the `rows`, which are in the order
    /// of their leaves. For each node, `starts` says where its rows begin.
    pub fn recount<C: Searchable>(
        self,
        criterion: &C,
        tree: &Tree,
        rows: Vec<u32>,
        starts: &[usize],
        float32_misplaced: &[u32],
    ) -> Result<Grown> {
        let members = Members::new(criterion, rows, self.workers);
        let summarize = |run: Range<usize>| {
            let has_rows = !run.is_empty();
            has_rows.then(|| members.summarize_run(run, criterion, self.workers))
        };
        let root = members.summarize_run(0..members.len(), criterion, self.workers);
        let origin = Origin::at_root(criterion, &root, self.params.seed);
        let (grower, root) =
            self.start(self.context(criterion), None, NodeRows::without_rows(root), origin)?;

        let (mut part, mut waiting) = (Part::default(), vec![Waiting::Reached(root)]);
        let mut no_counts = Vec::new();
        for (id, node) in tree.nodes().iter().enumerate() {
            checkpoint_at(id);
            let open = match waiting.pop() {
                Some(Waiting::Reached(open)) => open,
                Some(Waiting::Empty(values)) => {
                    no_counts.resize(part.class_counts.len(), 0);
                    let error = tree.figures(id).error.map(|_| 0.0);
                    let (values, class_counts) = (&values, &no_counts);
                    let raw_shares = if part.nodes.has_raw_shares() { &values[..] } else { &[] };
                    let figures =
                        Figures { values, class_counts, raw_shares, error, ..Figures::default() };
                    match node.rule() {
                        None => part.nodes.push_leaf(&figures),
                        Some(rule) => {
                            let rule = with_surrogates_rated(&grower, rule, &[], 0.0);
                            part.nodes.push_recorded_split(&Split { rule, gain: 0.0 }, 0, &figures);
                            waiting.extend([(); 2].map(|()| Waiting::Empty(values.clone())));
                        }
                    }
                    continue;
                }
                None => unreachable!("each node but the root waits as a child"),
            };
            let Some(rule) = node.rule() else {
                grower.record_leaf(&open, &mut part);
                continue;
            };
            let (parent, middle) = (&open.rows.summary, starts[tree.child(id, Side::Right)]);
            let run = starts[id]..starts[id] + parent.n_rows;
            let children = [run.start..middle, middle..run.end].map(summarize);
            let split = recounted(&grower, rule, &open, &children, &members.rows[run]);
            let choice = Choice::settled(split, float32_misplaced[id]);
            grower.record(&open.rows.summary, open.lineage.range, Some(&choice), &mut part);

            let ranges = match self.params.is_rising(rule.feature) {
                None => [open.lineage.range; 2],
                Some(is_rising) => {
                    let children = children.each_ref().map(|it| it.as_ref().unwrap_or(parent));
                    monotone::divide(criterion, open.lineage.range, is_rising, children)
                }
            };
            for (side, child) in children.into_iter().enumerate().rev() {
                waiting.push(match child {
                    None => Waiting::Empty(part.values.clone()),
                    Some(summary) => Waiting::Reached(OpenNode::new(
                        NodeRows::without_rows(summary),
                        open.lineage.child(side, ranges[side]),
                    )),
                });
            }
        }
        Ok(Grown { nodes: part.nodes, gain_exponent: grower.gain_exponent, root_lacks_cut: false })
    }
}

fn recounted<C: Searchable>(
    grower: &Grower<C>,
    rule: &Rule,
    open: &OpenNode<C>,
    children: &[Option<Summary<C::Detail>>; 2],
    rows: &[u32],
) -> Split {
    let (context, node) = (&grower.context, &open.rows.summary);
    // This reads the rows again, so it is kept for what the impurities cannot tell.
    let scanned = || {
        let query = grower.query(&open.lineage, grower.workers.only_if(false));
        let rows = NodeRows::root(context, rows.to_vec(), None, query.workers);
        let found = rows.score(&query, rule.feature, &rule.question, Some(rule.missing));
        found.map_or(0.0, |found| grower.choice(found).split.gain)
    };
    let gain = match children {
        [Some(left), Some(right)] if !node.is_pure => match grower.fall(node, [left, right]) {
            Some(fall) if fall < grower.risk(node) * GAIN_TOLERANCE => 0.0,
            Some(fall) => fall,
            None => scanned(),
        },
        _ => 0.0,
    };
    let is_unplaced = |&row: &u32| {
        rule.question.side(context.table.value(row as usize, rule.feature as usize)).is_none()
    };
    let leaves_rows_out = rule.surrogates.is_some() && rows.iter().any(is_unplaced);
    let present_gain = if leaves_rows_out { scanned() } else { gain };
    Split { rule: with_surrogates_rated(grower, rule, rows, present_gain), gain }
}

/// The rule, with each surrogate's agreement on those `rows` that its own question places.
fn with_surrogates_rated<C: Searchable>(
    grower: &Grower<C>,
    rule: &Rule,
    rows: &[u32],
    present_gain: f64,
) -> Rule {
    if rule.surrogates.is_none() {
        return rule.clone();
    }
    let (table, mut by_side) = (&grower.context.table, [0.0; 2]);
    let mut agreeing = vec![0.0; rule.surrogates().len()];
    for row in rows.iter().map(|&row| row as usize) {
        let value_of = |feature: u32| table.value(row, feature as usize);
        let Some(side) = rule.question.side(value_of(rule.feature)) else { continue };
        let weight = grower.vote_weights.map_or(1.0, |weights| weights[row]);
        by_side[side as usize] += weight;
        for (surrogate, agreeing) in rule.surrogates().iter().zip(&mut agreeing) {
            let answer = surrogate.question.side(value_of(surrogate.feature));
            let agrees = answer == Some(side.swapped_if(surrogate.is_reversed));
            *agreeing += if agrees { weight } else { 0.0 };
        }
    }
    let share =
        |part: f64, whole: f64| if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 };
    let (majority, minority) = (by_side[0].max(by_side[1]), by_side[0].min(by_side[1]));
    let rated = |(surrogate, agreeing): (&Surrogate, f64)| Surrogate {
        agreement: share(agreeing, majority + minority),
        adjusted: share(agreeing - majority, minority),
        ..surrogate.clone()
    };
    let ranked = rule.surrogates().iter().zip(agreeing).map(rated).collect();
    Rule { surrogates: Some(Arc::new(Surrogates { ranked, present_gain })), ..rule.clone() }
}
