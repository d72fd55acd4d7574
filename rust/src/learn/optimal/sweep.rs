//! The best split on each side of many cuts at once, which is where the search spends its time.
//!
//! Each vector lane stands for one cut of the node. One pass along a sorted column adds each row
//! to the left or the right sums of every lane, and so tries all of that column's splits below
//! all of those cuts.

use fearless_simd::{Level, dispatch, prelude::*};

use super::formulas::{Formula, Mask, Number, Vector, add_to};
use super::node::{Column, Cut, Entry, Left, Node};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::threads::Workers;
use crate::tree::Side;

/// The most cuts that are scored together. It is the same on every processor, as is the tree.
pub const LANES: usize = 16;

/// The least that a leaf may hold, and a node that is split.
#[derive(Clone, Copy)]
pub struct Limits {
    pub rows: usize,
    pub weight: f64,
    pub rows_to_split: usize,
    /// The weight of the heaviest row.
    pub heaviest: f64,
}

impl Limits {
    pub fn can_bind(self) -> bool {
        self.rows > 1 || self.weight > 0.0 || self.rows_to_split > 2
    }

    /// What is needed of a node that may yet gain `slack` rows.
    fn eased(self, slack: usize) -> Self {
        Self {
            rows: self.rows.saturating_sub(slack),
            weight: (self.weight - slack as f64 * self.heaviest).max(0.0),
            rows_to_split: self.rows_to_split.saturating_sub(slack),
            ..self
        }
    }
}

/// The losses of some rows. Each is infinite if the limits forbid it.
#[derive(Clone, Copy)]
pub struct Losses {
    pub as_leaf: f64,
    /// After the best split. Where no split was tried, it is zero if one may be allowed.
    pub split: f64,
}

#[derive(Clone, Copy)]
pub struct Scored {
    pub strict: Losses,
    /// With the limits eased by the slack.
    pub eased: Losses,
}

/// A formula with its targets, behind which the rest of the search is compiled only once.
pub trait Scorer: Sync {
    fn limits(&self) -> Limits;

    /// A whole node, with no split tried.
    fn score_leaf(&self, node: &Node, slack: usize) -> Scored;

    /// The two sides of each of up to [`LANES`] cuts, which come with a slack for each side.
    fn score_sides(
        &self,
        node: &Node,
        cuts: &[Cut],
        slack: &[[usize; 2]],
        workers: Workers,
    ) -> Vec<[Scored; 2]>;

    /// For each column that has a cut within the limits, the best and the loss after it.
    fn best_cuts(&self, node: &Node, workers: Workers) -> Vec<(Cut, f64)>;
}

pub struct Sweeper<F: Formula> {
    pub formula: F,
    /// For each row of the sample.
    pub targets: Vec<F::Target>,
    pub weights: Vec<F::Number>,
    pub limits: Limits,
}

/// A node's rows, ready for a sweep.
struct Batch<'a, F: Formula> {
    sweeper: &'a Sweeper<F>,
    node: &'a Node,
    /// Each row's [`Node::goes_left`] and target, side by side since they are read at random.
    cells: Vec<(u16, F::Target)>,
    slack: &'a [[usize; 2]],
}

/// What a sweep finds for one side of one cut.
#[derive(Clone, Copy)]
struct Merits {
    /// Each is negative if no split is within its limits.
    strict: f64,
    eased: f64,
    /// Which split is the strict one: see [`code_of`].
    code: f64,
}

/// A side's rows, weight, base and merit as a leaf.
type Totals = [f64; 4];

impl<F: Formula> Sweeper<F> {
    /// Without a cut, every row is on the right of the first lane.
    fn batch<'a>(&'a self, node: &'a Node, cuts: &[Cut], slack: &'a [[usize; 2]]) -> Batch<'a, F> {
        let targets = node.rows.iter().map(|&row| self.targets[row as usize]);
        let cells = node.goes_left(cuts).into_iter().zip(targets).collect();
        Batch { sweeper: self, node, cells, slack }
    }

    /// The `merits` are those of the best splits, strict and eased.
    fn scored(
        &self,
        [n_rows, weight, base, merit]: Totals,
        slack: usize,
        merits: [f64; 2],
    ) -> Scored {
        let losses = |limits: Limits, split_merit: f64| {
            let may_be_leaf = n_rows as usize >= limits.rows && weight >= limits.weight;
            let may_split =
                n_rows as usize >= limits.rows_to_split && weight >= 2.0 * limits.weight;
            let loss_if = |is_allowed, merit| if is_allowed { base - merit } else { f64::INFINITY };
            Losses {
                as_leaf: loss_if(may_be_leaf, merit),
                split: loss_if(may_split && split_merit >= 0.0, split_merit),
            }
        };
        Scored {
            strict: losses(self.limits, merits[0]),
            eased: losses(self.limits.eased(slack), merits[1]),
        }
    }
}

impl<F: Formula> Scorer for Sweeper<F> {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn score_leaf(&self, node: &Node, slack: usize) -> Scored {
        let (totals, _) = self.batch(node, &[], &[[0; 2]]).sweep::<false>(&[], Workers::SERIAL);
        let whole @ [.., base, _] = totals[0][1];
        self.scored(whole, slack, [base; 2])
    }

    fn score_sides(
        &self,
        node: &Node,
        cuts: &[Cut],
        slack: &[[usize; 2]],
        workers: Workers,
    ) -> Vec<[Scored; 2]> {
        let batch = self.batch(node, cuts, slack);
        let (totals, by_column) = if self.limits.rows > 1 || self.limits.weight > 0.0 {
            batch.sweep::<true>(&node.columns, workers)
        } else {
            batch.sweep::<false>(&node.columns, workers)
        };
        let scored = |lane: usize, side: usize| {
            let best = by_column
                .iter()
                .map(|lanes| lanes[lane][side])
                .fold([-1.0; 2], |best, next| [next.strict.max(best[0]), next.eased.max(best[1])]);
            self.scored(totals[lane][side], slack[lane][side], best)
        };
        (0..cuts.len()).map(|lane| [scored(lane, 0), scored(lane, 1)]).collect()
    }

    fn best_cuts(&self, node: &Node, workers: Workers) -> Vec<(Cut, f64)> {
        let (totals, by_column) =
            self.batch(node, &[], &[[0; 2]]).sweep::<true>(&node.columns, workers);
        let [.., base, _] = totals[0][1];
        let cut = |(column, lanes): (usize, &ByLane<Merits>)| {
            let Merits { strict, code, .. } = lanes[0][1];
            let left = if node.columns[column].is_ordered {
                Left::Lowest { count: code.abs() as usize, missing: Side::right_if(code > 0.0) }
            } else {
                // As in a greedy tree, the first level goes left.
                Left::Runs(if code as u32 & 1 == 1 { code as u32 } else { !(code as u32) })
            };
            (strict >= 0.0).then_some((Cut { column, left }, base - strict))
        };
        by_column.iter().enumerate().filter_map(cut).collect()
    }
}

/// A split of an ordered column as one number, which a lane can hold.
#[inline(always)]
fn code_of(n_lowest: usize, missing: Side) -> i32 {
    if missing == Side::Right { n_lowest as i32 } else { -(n_lowest as i32) }
}

type ByLane<T> = [[T; 2]; LANES];

impl<F: Formula> Batch<'_, F> {
    /// Only a `LIMITED` sweep heeds the limits, and notes which split is best.
    fn sweep<const LIMITED: bool>(
        &self,
        columns: &[Column],
        workers: Workers,
    ) -> (ByLane<Totals>, Vec<ByLane<Merits>>) {
        dispatch!(Level::new(), simd => self.sweep_with::<_, LIMITED>(simd, columns, workers))
    }

    #[inline(always)]
    fn sweep_with<S: Simd, const LIMITED: bool>(
        &self,
        simd: S,
        columns: &[Column],
        workers: Workers,
    ) -> (ByLane<Totals>, Vec<ByLane<Merits>>) {
        let (mut passes, mut totals) = (Vec::new(), ByLane::<Totals>::default());
        for first_lane in (0..self.slack.len()).step_by(Vector::<F, S>::LEN) {
            passes.push(Pass::<F, S, LIMITED>::new(simd, self, first_lane, &mut totals));
        }
        let by_column = workers.map(columns, |column| {
            checkpoint_if_long(self.cells.len() / 16);
            let mut merits = [[Merits { strict: -1.0, eased: -1.0, code: 0.0 }; 2]; LANES];
            for pass in &passes {
                simd.vectorize(
                    #[inline(always)]
                    || pass.sweep(column, &mut merits),
                );
            }
            merits
        });
        (totals, by_column)
    }
}

/// Sums over some of the rows on one side, in each lane.
struct Tally<F: Formula, S: Simd> {
    sums: F::Sums<Vector<F, S>>,
    rows: Vector<F, S>,
    weight: Vector<F, S>,
}

/// The [`Merits`] of the best splits so far on one side, in each lane.
#[derive(Clone, Copy)]
struct Leaders<V> {
    strict: V,
    eased: V,
    code: V,
}

/// As many of a batch's cuts as one vector holds.
struct Pass<'a, F: Formula, S: Simd, const LIMITED: bool> {
    simd: S,
    batch: &'a Batch<'a, F>,
    first_lane: usize,
    whole: [Tally<F, S>; 2],
    /// The fewest rows and the least weight in a leaf.
    least: [Vector<F, S>; 2],
    /// The same for each side, eased by its slack.
    least_eased: [[Vector<F, S>; 2]; 2],
}

impl<'a, F: Formula, S: Simd, const LIMITED: bool> Pass<'a, F, S, LIMITED> {
    #[inline(always)]
    fn new(
        simd: S,
        batch: &'a Batch<'a, F>,
        first_lane: usize,
        totals: &mut ByLane<Totals>,
    ) -> Self {
        let Sweeper { formula, weights, limits, .. } = batch.sweeper;
        let mut whole = Self::empty(simd, formula);
        let mut bases = [whole[0].rows; 2];
        for (&(goes_left, target), &row) in batch.cells.iter().zip(&batch.node.rows) {
            let sides = Self::sides(simd, goes_left >> first_lane);
            for side in 0..2 {
                formula.add::<S>(whole[side].sums.as_mut(), target, sides[side]);
                add_to(&mut whole[side].rows, 1.into(), sides[side]);
                add_to(&mut whole[side].weight, weights[row as usize], sides[side]);
                add_to(&mut bases[side], formula.base(target), sides[side]);
            }
        }
        for (side, Tally { sums, rows, weight }) in whole.iter().enumerate() {
            let merit = formula.merit::<S>(
                #[inline(always)]
                |index| sums.as_ref()[index],
            );
            for lane in 0..Vector::<F, S>::LEN {
                totals[first_lane + lane][side] =
                    [rows[lane], weight[lane], bases[side][lane], merit[lane]].map(Into::into);
            }
        }
        let least_of =
            |limits: Limits| [limits.rows as f64, limits.weight.ceil()].map(F::Number::from_whole);
        let [rows, weight] = least_of(*limits);
        let least = [Vector::<F, S>::splat(simd, rows), Vector::<F, S>::splat(simd, weight)];
        let mut least_eased = [least; 2];
        let slack = if LIMITED { &batch.slack[first_lane..] } else { &[] };
        for (lane, slack) in slack.iter().take(Vector::<F, S>::LEN).enumerate() {
            for ([rows, weight], &slack) in least_eased.iter_mut().zip(slack) {
                [rows[lane], weight[lane]] = least_of(limits.eased(slack));
            }
        }
        Self { simd, batch, first_lane, whole, least, least_eased }
    }

    #[inline(always)]
    fn empty(simd: S, formula: &F) -> [Tally<F, S>; 2] {
        let zero = Vector::<F, S>::splat(simd, 0.into());
        [
            Tally { sums: formula.sums(zero), rows: zero, weight: zero },
            Tally { sums: formula.sums(zero), rows: zero, weight: zero },
        ]
    }

    #[inline(always)]
    fn sides(simd: S, goes_left: u16) -> [Mask<F, S>; 2] {
        let left = Mask::<F, S>::from_bitmask(simd, goes_left.into());
        [left, !left]
    }

    #[inline(always)]
    fn add(&self, part: &mut [Tally<F, S>; 2], entry: Entry) {
        let Batch { sweeper, node, cells, .. } = self.batch;
        let (goes_left, target) = cells[entry.row as usize];
        let sides = Self::sides(self.simd, goes_left >> self.first_lane);
        for side in 0..2 {
            sweeper.formula.add::<S>(part[side].sums.as_mut(), target, sides[side]);
            if LIMITED {
                let weight = sweeper.weights[node.rows[entry.row as usize] as usize];
                add_to(&mut part[side].rows, 1.into(), sides[side]);
                add_to(&mut part[side].weight, weight, sides[side]);
            }
        }
    }

    #[inline(always)]
    fn tally(&self, entries: &[Entry]) -> [Tally<F, S>; 2] {
        let mut part = Self::empty(self.simd, &self.batch.sweeper.formula);
        for &entry in entries {
            self.add(&mut part, entry);
        }
        part
    }

    /// Tries the split of `part` from the rest.
    #[inline(always)]
    fn try_split(
        &self,
        part: &[Tally<F, S>; 2],
        code: i32,
        leaders: &mut [Leaders<Vector<F, S>>; 2],
    ) {
        let formula = &self.batch.sweeper.formula;
        for side in 0..2 {
            let (part, whole, leaders) = (&part[side], &self.whole[side], &mut leaders[side]);
            let merit = formula.merit::<S>(
                #[inline(always)]
                |index| part.sums.as_ref()[index],
            ) + formula.merit::<S>(
                #[inline(always)]
                |index| whole.sums.as_ref()[index] - part.sums.as_ref()[index],
            );
            if !LIMITED {
                leaders.strict = leaders.strict.max(merit);
                continue;
            }
            let rows = part.rows.min(whole.rows - part.rows);
            let weight = part.weight.min(whole.weight - part.weight);
            let wins = merit.simd_gt(leaders.strict)
                & rows.simd_ge(self.least[0])
                & weight.simd_ge(self.least[1]);
            leaders.strict = wins.select(merit, leaders.strict);
            leaders.code = wins.select(SimdBase::splat(self.simd, code.into()), leaders.code);
            let eased = self.least_eased[side];
            let is_allowed = rows.simd_ge(eased[0]) & weight.simd_ge(eased[1]);
            leaders.eased = is_allowed.select(leaders.eased.max(merit), leaders.eased);
        }
    }

    #[inline(always)]
    fn sweep(&self, column: &Column, merits: &mut ByLane<Merits>) {
        let leaders = if column.is_ordered {
            self.best_thresholds(column)
        } else {
            self.best_subsets(column)
        };
        for side in 0..2 {
            let Leaders { strict, eased, code } = leaders[side];
            let eased = if LIMITED { eased } else { strict };
            for lane in 0..Vector::<F, S>::LEN {
                let (strict, eased, code) =
                    (strict[lane].into(), eased[lane].into(), code[lane].into());
                merits[self.first_lane + lane][side] = Merits { strict, eased, code };
            }
        }
    }

    #[inline(always)]
    fn no_leaders(&self) -> [Leaders<Vector<F, S>>; 2] {
        let none = Vector::<F, S>::splat(self.simd, (-1).into());
        [Leaders { strict: none, eased: none, code: none }; 2]
    }

    /// Works in from both ends towards the median, whose own rows are then never read. In a
    /// column of flags or of mostly zeros, they are most of the rows.
    #[inline(always)]
    fn best_thresholds(&self, column: &Column) -> [Leaders<Vector<F, S>>; 2] {
        let leaders = &mut self.no_leaders();
        let (present, missing) = column.entries.split_at(column.n_present());
        let median = column.run_at(present.len() / 2);
        for takes_missing in [false, true].into_iter().take(1 + usize::from(!missing.is_empty())) {
            let first = if takes_missing { missing } else { &[] };
            let with_lowest = Side::right_if(!takes_missing);

            let mut part = self.tally(first);
            if takes_missing {
                self.try_split(&part, code_of(present.len(), Side::Right), leaders);
            }
            for (position, pair) in present[..=median.start].windows(2).enumerate() {
                self.add(&mut part, pair[0]);
                if pair[0].rank != pair[1].rank {
                    self.try_split(&part, code_of(position + 1, with_lowest), leaders);
                }
            }

            let mut part = self.tally(first);
            for (offset, pair) in present[median.end - 1..].windows(2).enumerate().rev() {
                self.add(&mut part, pair[1]);
                if pair[0].rank != pair[1].rank {
                    let code = code_of(median.end + offset, with_lowest.opposite());
                    self.try_split(&part, code, leaders);
                }
            }
        }
        *leaders
    }

    /// Visits the subsets in Gray-code order, in which one level moves at each step. The
    /// commonest level stays on the right, so its rows are never read.
    #[inline(always)]
    fn best_subsets(&self, column: &Column) -> [Leaders<Vector<F, S>>; 2] {
        let leaders = &mut self.no_leaders();
        let mut runs: Vec<_> = column.runs().enumerate().collect();
        runs.sort_by_key(|(_, entries)| entries.len());
        runs.pop();
        let mut levels = Vec::new();
        for (run, entries) in runs {
            levels.push((1 << run, self.tally(entries)));
        }
        let (mut part, mut bits) = (self.tally(&[]), 0);
        for step in 1..1_u32 << levels.len() {
            let (bit, level) = &levels[step.trailing_zeros() as usize];
            bits ^= bit;
            let sign = F::Number::from(if bits & bit == 0 { -1 } else { 1 });
            for (part, level) in part.iter_mut().zip(level) {
                for (sum, &more) in part.sums.as_mut().iter_mut().zip(level.sums.as_ref()) {
                    *sum += more * sign;
                }
                part.rows += level.rows * sign;
                part.weight += level.weight * sign;
            }
            self.try_split(&part, bits, leaders);
        }
        *leaders
    }
}
