//! Squared error of many outputs, summed a vector of outputs at a time.
//!
//! Each row's targets are read in place whenever the row moves, so a node needs no memory for
//! each row and output. Sums are kept in two floats, each of which adds without rounding.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::moments::Moments;
use crate::criterion::fixed::{Fixed, NARROW, WeightScale, fits_narrow, power_of_two};
use crate::criterion::passes::AtHand;
use crate::criterion::weights::{One, Real, RealMass, Units, Weight};
use crate::criterion::{Blocks, Criterion, Cursor, Predictions, Ratio, Summary};
use crate::runtime::interrupt::{checkpoint_at, checkpoint_if_long};
use crate::runtime::simd::prefetch;

const LANES: usize = 8;
/// How many rows ahead a summary starts to fetch their targets.
const ROWS_AHEAD: usize = 24;
/// A float holds whole numbers with this many fewer bits than a limb of fixed point does.
const BITS_SHORT: u32 = 11;

#[derive(Clone, Copy)]
pub struct ManyOutputs<'a> {
    /// Row by row.
    pub targets: &'a [f64],
    pub n_outputs: usize,
    pub weights: Option<&'a [f64]>,
}

impl<'a> ManyOutputs<'a> {
    /// Fewer outputs are quicker taken one by one, since their scores can then screen the columns.
    pub const FEWEST: usize = 32;

    /// Whether its sums are precise enough for weights of this range.
    pub fn can_hold(n_rows: usize, lightest: f64, heaviest: f64) -> bool {
        fits_narrow(n_rows << BITS_SHORT, lightest, heaviest)
    }

    #[inline]
    fn row(&self, row: u32) -> &'a [f64] {
        &self.targets[row as usize * self.n_outputs..][..self.n_outputs]
    }

    #[inline]
    fn mass(&self, row: u32, units: &WeightScale) -> RealMass<NARROW> {
        Real::mass(Real::<NARROW>::of_row(self.weights, row as usize).scaled(units))
    }

    /// Reads a cache line of outputs from every row, and then summarises each of those outputs.
    fn summarize_each<W: Weight>(&self, rows: &[u32]) -> Vec<Summary<Moments>> {
        let weighted = |&row: &u32| (0.0, W::of_row(self.weights, row as usize));
        let mut columns = vec![rows.iter().map(weighted).collect::<Vec<_>>(); LANES];
        let mut outputs = Vec::with_capacity(self.n_outputs);
        for first in (0..self.n_outputs).step_by(LANES) {
            checkpoint_if_long(rows.len() * LANES);
            for (member, &row) in rows.iter().enumerate() {
                let ahead = rows.get(member + ROWS_AHEAD).unwrap_or(&row);
                prefetch(self.row(*ahead), first + LANES - 1);
                for (column, &target) in columns.iter_mut().zip(&self.row(row)[first..]) {
                    column[member].0 = target;
                }
            }
            for column in columns.iter().take(self.n_outputs - first) {
                let Ok(output) = Moments::summarize::<W, Fixed<NARROW>, _>(&mut AtHand(column));
                outputs.push(output);
            }
        }
        outputs
    }
}

impl<'a> Criterion for ManyOutputs<'a> {
    /// A row of the table.
    type Target = u32;
    type Detail = Vec<Summary<Moments>>;
    type Sample = u32;
    type Cursor = VectorCursor<'a>;

    fn target(&self, row: usize) -> u32 {
        row as u32
    }

    fn summarize(&self, rows: &impl Blocks<u32>) -> Summary<Self::Detail> {
        let rows = rows.collect(|&row| row);
        Summary::of_outputs(match self.weights {
            None => self.summarize_each::<One>(&rows),
            Some(_) => self.summarize_each::<Real<NARROW>>(&rows),
        })
    }

    fn push_value(&self, node: &Summary<Self::Detail>, values: &mut Vec<f64>) {
        values.extend(node.detail.iter().map(|output| output.detail.mean));
    }

    fn n_outcomes(&self) -> usize {
        self.n_outputs
    }

    fn outcomes(
        &self,
        node: &Summary<Self::Detail>,
        row: u32,
    ) -> impl IntoIterator<Item = (usize, f64)> {
        let outputs = node.detail.iter().zip(self.row(row));
        outputs.map(|(output, &target)| output.detail.centring.deviation(target)).enumerate()
    }

    fn bytes_per_row(&self) -> usize {
        LANES * size_of::<(f64, f64)>()
    }

    fn exponent(&self, node: &Summary<Self::Detail>) -> i32 {
        let impure = node.detail.iter().filter(|output| !output.is_pure);
        2 * impure.map(|output| output.detail.centring.exponent).max().unwrap_or(0)
    }

    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        rows: &[u32],
        samples: &mut Vec<u32>,
    ) -> VectorCursor<'a> {
        rows.clone_into(samples);
        // All outputs are measured in the unit of the widest. A pure one's lane stays at zero.
        let (widest, units) = (self.exponent(node) / 2, node.detail[0].detail.weights);
        let mut groups = vec![OutputGroup::default(); self.n_outputs.div_ceil(LANES)];
        let mut variance = 0.0;
        for (index, output) in node.detail.iter().enumerate().filter(|(_, output)| !output.is_pure)
        {
            let (centring, group) = (output.detail.centring, &mut groups[index / LANES]);
            let (lane, size) = (index % LANES, power_of_two(centring.exponent - widest));
            (group.shrink[lane], group.centre[lane]) = (centring.shrink, centring.centre);
            group.stretch[lane] = centring.stretch * size;
            variance += output.detail.variance * size * size;
        }
        // The coarse part of a term is a multiple of this, and the fine part of its square.
        let step = (rows.len().next_power_of_two() << 1) as f64 * f64::EPSILON;
        let mut cursor = VectorCursor {
            criterion: *self,
            units,
            rounders: [step, step * step].map(|step| 1.5 * step / f64::EPSILON),
            groups,
            node: rows.iter().fold(RealMass::default(), |all, &row| all + self.mass(row, &units)),
            left: RealMass::default(),
            squares: 0.0,
            next_row: rows[0],
            node_loss: variance * units.apply_to_sum(node.weight) / self.n_outputs as f64,
            exponent: units.exponent + 2 * widest,
        };
        rows.iter().for_each(|&row| cursor.take_row(row));
        cursor.groups.iter_mut().for_each(|group| group.node = group.left);
        cursor.rewind();
        cursor
    }
}

/// The centring and the sums of a vector of outputs. Each sum has a coarse part and a fine part.
#[derive(Clone, Default)]
#[repr(align(64))]
struct OutputGroup {
    shrink: [f64; LANES],
    centre: [f64; LANES],
    stretch: [f64; LANES],
    node: [[f64; LANES]; 2],
    left: [[f64; LANES]; 2],
}

impl OutputGroup {
    /// Each output's gain times the product of the two sides' `weights` and the node's.
    #[inline(always)]
    fn squared_imbalances<S: Simd>(&self, simd: S, [left, right]: [f64; 2]) -> f64x8<S> {
        let load = |lanes: &[f64; LANES]| f64x8::from_slice(simd, lanes);
        let (coarse, fine) = (load(&self.left[0]), load(&self.left[1]));
        let on_right = (load(&self.node[0]) - coarse) + (load(&self.node[1]) - fine);
        let imbalance = (coarse + fine) * right - on_right * left;
        imbalance * imbalance
    }

    fn right(&self) -> [[f64; LANES]; 2] {
        [0, 1].map(|part| std::array::from_fn(|lane| self.node[part][lane] - self.left[part][lane]))
    }
}

#[derive(Clone)]
pub struct VectorCursor<'a> {
    criterion: ManyOutputs<'a>,
    units: WeightScale,
    /// Adding one of these and subtracting it again rounds a term to a multiple of its part's step.
    rounders: [f64; 2],
    groups: Vec<OutputGroup>,
    node: RealMass<NARROW>,
    left: RealMass<NARROW>,
    /// The sum of [`OutputGroup::squared_imbalances`], found while a row's targets are awaited.
    squares: f64,
    next_row: u32,
    node_loss: f64,
    exponent: i32,
}

impl VectorCursor<'_> {
    fn scaled_weights(&self) -> [f64; 2] {
        [self.left, self.node - self.left].map(|mass| Real::total(mass, &self.units))
    }
}

impl Cursor for VectorCursor<'_> {
    type Sample = u32;

    const READS_AHEAD: bool = true;

    fn expect_row(&mut self, row: u32) {
        self.next_row = row;
    }

    fn rewind(&mut self) {
        self.squares = 0.0;
        self.left = RealMass::default();
        self.groups.iter_mut().for_each(|group| group.left = Default::default());
    }

    fn take_row(&mut self, row: u32) {
        // A row takes as long as this many steps of other loops.
        let steps = self.groups.len().next_power_of_two();
        checkpoint_at((Real::rows(self.left) as usize + 1) * steps - 1);
        let weight = Real::<NARROW>::of_row(self.criterion.weights, row as usize);
        self.left += self.criterion.mass(row, &self.units);
        let (weight, rounders) = (self.units.apply(weight.value()), self.rounders);
        let (whole, rest) = self.criterion.row(row).as_chunks();
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
        let (next, weights) = (self.criterion.row(self.next_row), self.scaled_weights());
        let groups = self.groups.as_mut_slice();
        self.squares = dispatch!(Level::new(), simd => {
            let load = |lanes: &[f64; LANES]| f64x8::from_slice(simd, lanes);
            let (weight, rounders, weights) = (weight, rounders, weights);
            let mut squares = f64x8::splat(simd, 0.0);
            for (index, group) in groups.iter_mut().enumerate() {
                prefetch(next, index * LANES);
                let targets = load(whole.get(index).unwrap_or(&last));
                let centred = targets * load(&group.shrink) - load(&group.centre);
                let mut terms = centred * load(&group.stretch) * weight;
                for (sums, rounder) in group.left.iter_mut().zip(rounders) {
                    let rounded = terms + rounder - rounder;
                    (load(sums) + rounded).store_slice(sums);
                    terms -= rounded;
                }
                squares += group.squared_imbalances(simd, weights);
            }
            squares.reduce_sum()
        });
    }

    /// The imbalances only change sign.
    fn mirror(&mut self) {
        self.left = self.node - self.left;
        self.groups.iter_mut().for_each(|group| group.left = group.right());
    }

    fn remainder(&self) -> Self {
        let mut rest = Self { node: self.node - self.left, ..self.clone() };
        rest.groups.iter_mut().for_each(|group| group.node = group.right());
        rest.rewind();
        rest
    }

    fn rows(&self) -> [usize; 2] {
        [self.left, self.node - self.left].map(|mass| Real::rows(mass) as usize)
    }

    fn weights(&self) -> [f64; 2] {
        self.scaled_weights().map(|weight| self.units.undo(weight))
    }

    fn predictions(&self) -> Predictions {
        unreachable!("monotonic constraints are refused with several outputs")
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let [weight, _] = self.scaled_weights();
        for OutputGroup { left: [coarse, fine], shrink, .. } in &self.groups {
            let impure = (0..LANES).filter(|&lane| shrink[lane] != 0.0);
            profile.extend(impure.map(|lane| (coarse[lane] + fine[lane]) / weight));
        }
        true
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    fn ceiling(&self) -> Ratio {
        let [left, right] = self.scaled_weights();
        Ratio(self.squares, left * right * (left + right) * self.criterion.n_outputs as f64)
    }
}
