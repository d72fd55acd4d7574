//! The cuts of a node that have yet to be tried or ruled out.
//!
//! More rows never make the best tree cheaper. So as a threshold rises, the cost on its left only
//! rises and the cost on its right only falls, and no threshold between two others can cost less
//! than the left of the lower and the right of the higher.
//!
//! That fails under limits on a leaf, since more rows can make a good split legal. So a bound is
//! a *floor*: the least cost if each leaf may fall short of its limits by a *slack*, which is as
//! many rows as the side could yet gain. As spans narrow, floors close in on the true costs.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::node::{Column, Cut, Left, Node};
use crate::tree::Side;

/// A cut that is to be tried.
#[derive(Clone, Copy)]
pub struct Trial {
    pub cut: Cut,
    /// What is known already of its two sides.
    pub floors: [f64; 2],
    /// For each side, the most rows that it gains at any cut that its floor is to bound.
    pub slack: [usize; 2],
}

/// Cuts of one column that share a bound.
struct Span {
    column: usize,
    cuts: Cuts,
    floors: [f64; 2],
    /// Its part of the node's search, for reporting progress.
    share: f64,
}

enum Cuts {
    /// Those that send left a number of the lowest entries that is in `counts`.
    Thresholds { counts: Range<usize>, missing: Side },
    /// Those that send left the first level, and others whose bits are in this range.
    Subsets(Range<u32>),
}

pub struct Spans<'a> {
    node: &'a Node,
    /// The lowest bound comes first, as the best cut is likeliest to be there.
    open: BinaryHeap<Span>,
    /// Those whose cuts are out on trial, with how many each has.
    taken: Vec<(Span, usize)>,
    /// The share of the search that has been settled since it was last asked for.
    settled: f64,
}

impl<'a> Spans<'a> {
    /// All the cuts of a node, either side of which costs at least `floor`.
    pub fn new(node: &'a Node, floor: f64) -> Self {
        let mut all = Vec::new();
        for (index, column) in node.columns.iter().enumerate() {
            if !column.is_ordered {
                all.push((index, Cuts::Subsets(0..(1 << (column.runs().count() - 1)) - 1)));
                continue;
            }
            let (n_present, n_rows) = (column.n_present(), node.rows.len());
            let counts = 1..n_rows.min(n_present + 1);
            all.push((index, Cuts::Thresholds { counts, missing: Side::Right }));
            if n_present < n_rows {
                all.push((index, Cuts::Thresholds { counts: 1..n_present, missing: Side::Left }));
            }
        }
        let share = 1.0 / all.len() as f64;
        let mut spans = Self { node, open: BinaryHeap::new(), taken: Vec::new(), settled: 0.0 };
        for (column, cuts) in all {
            spans.push(Span { column, cuts, floors: [floor; 2], share }, f64::INFINITY);
        }
        spans
    }

    /// Keeps a span if it has a cut that might cost less than the `goal`.
    fn push(&mut self, span: Span, goal: f64) {
        let has_cut = match &span.cuts {
            Cuts::Thresholds { counts, .. } => has_cut(&self.node.columns[span.column], counts),
            Cuts::Subsets(subsets) => !subsets.is_empty(),
        };
        if has_cut && span.bound() < goal {
            self.open.push(span);
        } else {
            self.settled += span.share;
        }
    }

    /// Up to `n_wanted` cuts that might cost less than the `goal`. [`Self::learn`] must follow.
    pub fn take(&mut self, n_wanted: usize, goal: f64) -> Vec<Trial> {
        let mut trials = Vec::new();
        while trials.len() < n_wanted
            && let Some(span) = self.open.pop()
        {
            let Span { column: index, floors, .. } = span;
            if span.bound() >= goal {
                self.settled += span.share;
                continue;
            }
            let (n_before, n_free) = (trials.len(), n_wanted - trials.len());
            let trial = |left, slack| Trial { cut: Cut { column: index, left }, floors, slack };
            match span.cuts {
                Cuts::Thresholds { ref counts, missing } => {
                    let column = &self.node.columns[index];
                    let chosen = spread(column, counts, n_free.div_ceil(self.open.len() + 1));
                    trials.extend(chosen.iter().enumerate().map(|(step, &count)| {
                        let start = chosen[..step].last().map_or(counts.start, |lower| lower + 1);
                        let end = chosen.get(step + 1).copied().unwrap_or(counts.end);
                        let slack = [count + 1..end, start..count]
                            .map(|others| if has_cut(column, &others) { others.len() } else { 0 });
                        trial(Left::Lowest { count, missing }, slack)
                    }));
                }
                Cuts::Subsets(ref subsets) => {
                    let chosen = subsets.clone().take(n_free);
                    trials.extend(chosen.map(|bits| trial(Left::Runs(bits << 1 | 1), [0; 2])));
                }
            }
            self.taken.push((span, trials.len() - n_before));
        }
        trials
    }

    /// Is told each cut that was taken, in order, with the floors found for its two sides.
    pub fn learn(&mut self, mut tried: impl Iterator<Item = (Cut, [f64; 2])>, goal: f64) {
        for (span, n_tried) in std::mem::take(&mut self.taken) {
            let tried = tried.by_ref().take(n_tried);
            match span.cuts {
                Cuts::Thresholds { ref counts, missing } => {
                    let share = span.share / (n_tried + 1) as f64;
                    let (mut start, mut left) = (counts.start, span.floors[0]);
                    let ends = tried.map(|(cut, floors)| match cut.left {
                        Left::Lowest { count, .. } => (count, floors),
                        Left::Runs(_) => unreachable!("a span's cuts are of its own kind"),
                    });
                    for (end, floors) in ends.chain([(counts.end, span.floors)]) {
                        let cuts = Cuts::Thresholds { counts: start..end, missing };
                        self.push(Span { cuts, floors: [left, floors[1]], share, ..span }, goal);
                        (start, left) = (end + 1, floors[0]);
                    }
                }
                Cuts::Subsets(ref subsets) => {
                    let settled = span.share * tried.count() as f64 / subsets.len() as f64;
                    let cuts = Cuts::Subsets(subsets.start + n_tried as u32..subsets.end);
                    self.settled += settled;
                    self.push(Span { cuts, share: span.share - settled, ..span }, goal);
                }
            }
        }
    }

    /// Has a threshold tried again on its own, and so without slack, unless it is ruled out.
    pub fn retry(&mut self, Cut { column, left }: Cut, floors: [f64; 2], goal: f64) {
        if let Left::Lowest { count, missing } = left {
            let cuts = Cuts::Thresholds { counts: count..count + 1, missing };
            self.push(Span { column, cuts, floors, share: 0.0 }, goal);
        }
    }

    pub fn take_settled(&mut self) -> f64 {
        std::mem::take(&mut self.settled)
    }
}

/// Whether sending one of these `counts` of entries left would keep equal values together.
fn has_cut(column: &Column, counts: &Range<usize>) -> bool {
    !counts.is_empty()
        && column.entries[counts.start - 1].rank != column.entries[counts.end - 1].rank
}

/// From one to `n_wanted` of the `counts` that keep equal values together, evenly spread.
fn spread(column: &Column, counts: &Range<usize>, n_wanted: usize) -> Vec<usize> {
    let nearest_cut = |step| {
        let ideal = counts.start + counts.len() * step / (n_wanted + 1);
        let run = column.run_at(ideal);
        let ends = [run.start, run.end].into_iter().filter(|end| counts.contains(end));
        ends.min_by_key(|end| end.abs_diff(ideal))
    };
    let mut chosen: Vec<usize> = (1..=n_wanted).filter_map(nearest_cut).collect();
    chosen.dedup();
    chosen
}

impl Span {
    fn bound(&self) -> f64 {
        self.floors[0] + self.floors[1]
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound().total_cmp(&self.bound()).then(other.column.cmp(&self.column))
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Span {}
