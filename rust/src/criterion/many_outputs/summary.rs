//! Summarising a node in every lane at once.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::sums::{Grid, Sum, Sums, Totals, load};
use super::{Indicators, LANES, Lanes, ManyOutputs};
use crate::criterion::fixed::{larger, power_of_two};
use crate::criterion::numbers::{Centring, Deviance};
use crate::criterion::weights::Units;
use crate::criterion::{Ratio, Summary};

/// About how many vectors ahead a pass starts to fetch targets.
const VECTORS_AHEAD: usize = 24;

pub struct Node {
    pub(super) values: Vec<f64>,
    pub(super) class_counts: Vec<u32>,
    pub(super) grid: Grid,
    pub(super) scales: Vec<Scale>,
    pub(super) totals: Totals,
    /// The impurity, in units of two to the `exponent`.
    pub(super) impurity: f64,
    pub(super) exponent: i32,
}

/// A [`Centring`] for each lane of a vector, and what turns its sums into gains.
/// All is zero for a lane that is pure or unused, so that it adds nothing.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Scale {
    shrink: [f64; LANES],
    centre: [f64; LANES],
    stretch: [f64; LANES],
    /// What a lane's gain is multiplied by, to be its share of the node's.
    pub emphasis: [f64; LANES],
    /// At least the variance of the deviations.
    pub mean_square: [f64; LANES],
}

impl Scale {
    #[inline(always)]
    pub fn deviations<S: Simd>(&self, targets: f64x8<S>) -> f64x8<S> {
        let simd = targets.simd;
        (targets * load(simd, &self.shrink) - load(simd, &self.centre)) * load(simd, &self.stretch)
    }

    #[inline]
    pub fn deviation(&self, lane: usize, target: f64) -> f64 {
        self.centring(lane).deviation(target)
    }

    #[inline]
    pub fn is_impure(&self, lane: usize) -> bool {
        self.stretch[lane] != 0.0
    }

    #[inline]
    fn centring(&self, lane: usize) -> Centring {
        let (shrink, centre, stretch) = (self.shrink[lane], self.centre[lane], self.stretch[lane]);
        Centring { shrink, centre, stretch, exponent: 0 }
    }

    #[inline]
    fn set(&mut self, lane: usize, Centring { shrink, centre, stretch, .. }: Centring) {
        (self.shrink[lane], self.centre[lane], self.stretch[lane]) = (shrink, centre, stretch);
    }
}

/// An output whose targets differ.
struct Impure {
    output: usize,
    range: [f64; 2],
    centring: Centring,
}

impl Impure {
    /// Its vector and its lane.
    fn place(&self) -> (usize, usize) {
        (self.output / LANES, self.output % LANES)
    }
}

/// One pass over `rows`, with a `state` for each vector. The `step` is given that state, the
/// vector's number, a row's targets, and its scaled weight.
macro_rules! pass {
    ($criterion:expr, $rows:expr, $grid:expr, $start:expr,
     |$state:pat_param, $vector:pat_param, $targets:ident, $weight:pat_param| $step:expr) => {{
        let (criterion, rows): (ManyOutputs, &[u32]) = (*$criterion, $rows);
        let mut states = vec![$start; criterion.n_vectors()];
        let (ahead, by_vector) = (VECTORS_AHEAD.div_ceil(states.len()), states.as_mut_slice());
        dispatch!(Level::new(), simd => for (member, &row) in rows.iter().enumerate() {
            criterion.checkpoint_after(member);
            let next = *rows.get(member + ahead).unwrap_or(&row);
            let $weight = $grid.weights.apply(criterion.weight(row));
            for (vector, $state) in by_vector.iter_mut().enumerate() {
                let ($vector, $targets) = (vector, criterion.read(simd, [row, next], vector));
                $step;
            }
        });
        states
    }};
}

impl ManyOutputs<'_> {
    pub(super) fn summarize_rows(&self, rows: &[u32]) -> Summary<Node> {
        let weights = rows.iter().map(|&row| self.weight(row));
        let grid = Grid::new(rows.len(), weights.clone().fold(0.0, larger));
        let masses = weights.map(|weight| Sum::of_row(&grid, grid.weights.apply(weight)));
        let mass = masses.fold(Sum::default(), |all, mass| all.plus(1.0, mass));
        let mut node = Node {
            values: Vec::new(),
            class_counts: Vec::new(),
            grid,
            scales: Vec::new(),
            totals: Totals { mass, vectors: Vec::new() },
            impurity: 0.0,
            exponent: 0,
        };
        let scales = match self.lanes {
            _ if rows.len() == 1 => self.summarize_row(rows[0], &mut node),
            Lanes::Numbers { .. } => self.summarize_numbers(rows, &mut node),
            Lanes::Classes(classes) => self.summarize_classes(classes, rows, &mut node),
        };
        Summary {
            n_rows: rows.len(),
            weight: grid.weights.undo(mass.value()),
            impurity: libm::scalbn(node.impurity, node.exponent),
            is_pure: scales.is_empty(),
            detail: Node { scales, ..node },
        }
    }

    /// Half of a full tree's nodes have one row, which needs no sums and no scales.
    fn summarize_row(&self, row: u32, node: &mut Node) -> Vec<Scale> {
        match self.lanes {
            Lanes::Numbers { values, .. } => {
                let targets = &values[row as usize * self.n_outputs..][..self.n_outputs];
                node.values.extend(targets.iter().map(|target| target + 0.0));
            }
            Lanes::Classes(classes) => {
                node.values = vec![0.0; self.n_outputs * classes.n_classes];
                for (output, shares) in node.values.chunks_mut(classes.n_classes).enumerate() {
                    shares[classes.label(row, output)] = 1.0;
                }
                if self.weights.is_some() {
                    node.class_counts
                        .extend(node.values.iter().map(|&share| u32::from(share > 0.0)));
                }
            }
        }
        Vec::new()
    }

    /// Fills in the `node`, and returns its scales, or none if it is pure.
    fn summarize_classes(&self, classes: &Indicators, rows: &[u32], node: &mut Node) -> Vec<Scale> {
        let (grid, mass, has_weights) = (node.grid, node.totals.mass, self.weights.is_some());
        node.totals.vectors =
            pass!(self, rows, grid, Sums::default(), |sums, _, targets, weight| {
                sums.add(&grid, targets * weight);
                sums.count_positive(targets);
            });
        let (width, total) = (classes.lanes_per_output(), mass.value());
        let emphasis =
            (1 + classes.n_implied) as f64 / (classes.impurity.spread(1.0) * self.n_outputs as f64);
        let (mut scales, mut weights) = (Vec::new(), Vec::with_capacity(classes.n_classes));
        node.values.reserve_exact(self.n_outputs * classes.n_classes);
        for first in (0..self.n_outputs).map(|output| output * width) {
            let implied = (0..classes.n_implied).map(|_| mass.plus(-1.0, node.totals.lane(first)));
            let masses = implied.chain((first..first + width).map(|lane| node.totals.lane(lane)));
            weights.clear();
            weights.extend(masses.clone().map(Sum::value));
            node.values.extend(weights.iter().map(|weight| weight / total));
            if has_weights {
                node.class_counts.extend(masses.clone().map(|class| class.rows as u32));
            }
            if masses.into_iter().all(|class| class.rows < mass.rows) {
                let Ratio(loss, divisor) = classes.impurity.loss(weights.iter().copied());
                node.impurity += loss / (divisor * total) / self.n_outputs as f64;
            }
            for (vector, lane) in (first..first + width).map(|at| (at / LANES, at % LANES)) {
                let class = node.totals.vectors[vector].get(lane);
                if class.rows == 0.0 {
                    continue;
                }
                // A class that nearly all rows have is measured by those that lack it.
                let centre = f64::from(2.0 * class.value() > total);
                let deviations = class.plus(-centre, mass);
                node.totals.vectors[vector].set(lane, deviations);
                if class.rows < mass.rows {
                    scales.resize(self.n_vectors(), Scale::default());
                    scales[vector].set(lane, Centring::NONE.centred_on(centre));
                    scales[vector].emphasis[lane] = emphasis;
                    scales[vector].mean_square[lane] = deviations.value().abs() / total;
                }
            }
        }
        scales
    }

    /// Fills in the `node`, and returns its scales, or none if it is pure. The steps are those
    /// that `Moments` takes for one output.
    fn summarize_numbers(&self, rows: &[u32], node: &mut Node) -> Vec<Scale> {
        let (grid, weight, is_poisson) = (node.grid, node.totals.mass.value(), self.is_poisson());
        let mut outputs = self.find_ranges(rows, node);
        let Some(widest) = outputs.iter().map(|impure| impure.centring.exponent).max() else {
            return Vec::new();
        };
        let mut scales = vec![Scale::default(); self.n_vectors()];
        for impure in &outputs {
            let (vector, lane) = impure.place();
            scales[vector].shrink[lane] = impure.centring.shrink;
        }
        let sums = pass!(self, rows, grid, Sums::default(), |sums, vector, targets, weight| {
            sums.add(&grid, targets * load(targets.simd, &scales[vector].shrink) * weight)
        });
        for impure in &mut outputs {
            let (vector, lane) = impure.place();
            let [lowest, highest] = impure.range.map(|end| end * impure.centring.shrink);
            impure.centring.centre =
                (sums[vector].get(lane).value() / weight).clamp(lowest, highest);
            scales[vector].set(lane, impure.centring);
        }

        let degree = if is_poisson { 1 } else { 2 };
        node.exponent = degree * widest;
        for is_last_try in [false, true] {
            let start = [Sums::default(); 2];
            let moments =
                pass!(self, rows, grid, start, |[first, second], vector, targets, weight| {
                    let deviations = scales[vector].deviations(targets);
                    first.add(&grid, deviations * weight);
                    second.add(&grid, deviations * weight * deviations);
                    if is_poisson {
                        first.count_positive(targets);
                    }
                });
            let mut is_centred = true;
            node.impurity = 0.0;
            for impure in &mut outputs {
                let ((vector, lane), centring) = (impure.place(), &mut impure.centring);
                let [offset, square] =
                    [0, 1].map(|moment| moments[vector][moment].get(lane).value() / weight);
                let (scale, variance) =
                    (&mut scales[vector], larger(square - offset * offset, 0.0));
                if offset * offset > variance && !is_last_try {
                    centring.centre += offset / centring.stretch;
                    (scale.centre[lane], is_centred) = (centring.centre, false);
                }
                let size = power_of_two(degree * (centring.exponent - widest));
                scale.emphasis[lane] = size / self.n_outputs as f64;
                scale.mean_square[lane] = square;
                node.impurity += variance * scale.emphasis[lane];
                node.values[impure.output] = centring.centre / centring.shrink;
            }
            if is_centred {
                node.totals.vectors = moments.iter().map(|moments| moments[0]).collect();
                break;
            }
        }
        if is_poisson {
            node.impurity = self.deviance(rows, node, &outputs, &scales);
        }
        scales
    }

    /// Gives the `node` each output's least target as its value, and returns those that have others.
    fn find_ranges(&self, rows: &[u32], node: &mut Node) -> Vec<Impure> {
        let start = [[f64::MAX; LANES], [f64::MIN; LANES]];
        let ranges = pass!(self, rows, node.grid, start, |[lowest, highest], _, targets, _| {
            load(targets.simd, lowest).min(targets).store_slice(lowest);
            load(targets.simd, highest).max(targets).store_slice(highest);
        });
        let range = |output: usize| [0, 1].map(|end| ranges[output / LANES][end][output % LANES]);
        node.values = (0..self.n_outputs).map(|output| range(output)[0] + 0.0).collect();
        let mut outputs = Vec::with_capacity(self.n_outputs);
        for output in 0..self.n_outputs {
            let range @ [lowest, highest] = range(output);
            if lowest < highest {
                outputs.push(Impure {
                    output,
                    range,
                    centring: Centring::spanning(lowest, highest),
                });
            }
        }
        outputs
    }

    /// The `node`'s impurity under Poisson deviance.
    fn deviance(&self, rows: &[u32], node: &Node, outputs: &[Impure], scales: &[Scale]) -> f64 {
        let (grid, weight) = (node.grid, node.totals.mass.value());
        let mut formulas = vec![[Deviance::default(); LANES]; scales.len()];
        for impure in outputs {
            formulas.as_flattened_mut()[impure.output] = Deviance::new(impure.centring);
        }
        let sums = pass!(self, rows, grid, Sums::default(), |sums, vector, targets, weight| {
            let mut terms = [0.0; LANES];
            scales[vector].deviations(targets).store_slice(&mut terms);
            for (term, formula) in terms.iter_mut().zip(&formulas[vector]) {
                *term = formula.term(*term);
            }
            sums.add(&grid, load(targets.simd, &terms) * weight);
        });
        let of_output = |impure: &Impure| {
            let (vector, lane) = impure.place();
            let sums = [sums[vector].get(lane), node.totals.lane(impure.output)].map(Sum::value);
            let mean = impure.centring.centre * impure.centring.stretch;
            formulas[vector][lane].relative(sums, weight) * mean * scales[vector].emphasis[lane]
        };
        outputs.iter().map(of_output).sum()
    }
}
