//! Any number of outputs under any criterion. The impurity is their mean.
//!
//! Each output is reached through a trait object, so the engine is compiled just once for
//! all of them. That costs a call per row and output, and rules out histograms.

use std::sync::Arc;

use super::fixed::power_of_two;
use super::{Blocks, Criterion, Cursor, LossShape, Predictions, Ratio, Scores, Summary};
use crate::runtime::interrupt::{checkpoint_at, checkpoint_if_long};

pub struct Outputs<'a>(Vec<&'a dyn Output>);

impl<'a> Outputs<'a> {
    /// There is at least one, and all have the same weights.
    pub fn new<C: Criterion>(criteria: &'a [C]) -> Self {
        Self(criteria.iter().map(|criterion| criterion as &dyn Output).collect())
    }
}

type Part<'a> = Summary<Box<dyn OutputNode<'a> + 'a>>;

impl<'a> Criterion for Outputs<'a> {
    /// A row of the table.
    type Target = u32;
    type Detail = Vec<Part<'a>>;
    /// A row of the node.
    type Sample = u32;
    type Cursor = OutputsCursor<'a>;

    fn target(&self, row: usize) -> u32 {
        row as u32
    }

    fn summarize(&self, rows: &impl Blocks<u32>) -> Summary<Vec<Part<'a>>> {
        let rows = rows.joined();
        Summary::of_outputs(self.0.iter().map(|&output| output.describe(&rows)).collect())
    }

    fn n_outcomes(&self) -> usize {
        self.0.len() * self.0[0].n_outcomes()
    }

    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Self::Detail>,
        row: u32,
    ) -> impl IntoIterator<Item = (usize, f64)> {
        let width = self.0[0].n_outcomes();
        node.detail.iter().enumerate().map(move |(output, part)| {
            let (kind, value) = part.detail.outcome(row as usize);
            (output * width + kind, value)
        })
    }

    fn push_value(&self, node: &Summary<Self::Detail>, values: &mut Vec<f64>) {
        node.detail.iter().for_each(|part| part.detail.push_value(values));
    }

    fn push_class_counts(&self, node: &Summary<Self::Detail>, counts: &mut Vec<u32>) {
        node.detail.iter().for_each(|part| part.detail.push_class_counts(counts));
    }

    fn bytes_per_row(&self) -> usize {
        self.0.iter().map(|output| output.bytes_per_row()).sum()
    }

    fn exponent(&self, node: &Summary<Self::Detail>) -> i32 {
        impure(node).map(|part| part.exponent()).max().unwrap_or(0)
    }

    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        rows: &[u32],
        samples: &mut Vec<u32>,
    ) -> Self::Cursor {
        samples.clear();
        samples.extend(0..rows.len() as u32);
        let largest = self.exponent(node);
        let cursors: Vec<_> = impure(node).map(|part| part.cursor(largest)).collect();
        let exponent = cursors.iter().map(|cursor| cursor.loss().1).max().unwrap_or(0);
        let factor =
            |cursor: &BoxedCursor| power_of_two(cursor.loss().1 - exponent) / self.0.len() as f64;
        let parts: Vec<_> = cursors.into_iter().map(|cursor| (factor(&cursor), cursor)).collect();
        let node_loss = parts.iter().map(|(factor, cursor)| factor * cursor.loss().0).sum();
        OutputsCursor { parts, node_loss, exponent, ceiling: 0.0, run: Vec::new() }
    }
}

/// The outputs that a cut can gain from.
fn impure<'n, 'a>(
    node: &'n Summary<Vec<Part<'a>>>,
) -> impl Iterator<Item = &'n (dyn OutputNode<'a> + 'a)> {
    node.detail.iter().filter(|part| !part.is_pure).map(|part| &*part.detail)
}

type BoxedCursor<'a> = Box<dyn OutputCursor<'a> + 'a>;

pub struct OutputsCursor<'a> {
    /// Each has a factor that brings its gains to the common unit.
    parts: Vec<(f64, BoxedCursor<'a>)>,
    node_loss: f64,
    exponent: i32,
    ceiling: f64,
    /// A buffer for rows that every part is to take.
    run: Vec<u32>,
}

impl Clone for OutputsCursor<'_> {
    fn clone(&self) -> Self {
        Self {
            parts: self.parts.iter().map(|(factor, part)| (*factor, part.duplicate())).collect(),
            run: Vec::new(),
            ..*self
        }
    }
}

impl<'a> OutputsCursor<'a> {
    #[inline]
    fn sum(&mut self, mut of_part: impl FnMut(&mut BoxedCursor<'a>) -> f64) -> f64 {
        self.parts.iter_mut().map(|(factor, part)| *factor * of_part(part)).sum()
    }
}

impl Cursor for OutputsCursor<'_> {
    type Sample = u32;

    const TAKES_RUNS: bool = true;

    fn rewind(&mut self) {
        self.parts.iter_mut().for_each(|(_, part)| part.rewind());
        self.ceiling = 0.0;
    }

    #[inline]
    fn take_row(&mut self, member: u32) {
        checkpoint_at(member as usize);
        self.ceiling = self.sum(|part| part.take_row(member));
    }

    fn take_rows(&mut self, members: impl ExactSizeIterator<Item = u32>) {
        checkpoint_if_long(members.len() * self.parts.len());
        let mut run = std::mem::take(&mut self.run);
        run.clear();
        run.extend(members);
        self.ceiling = self.sum(|part| part.take_rows(&run));
        self.run = run;
    }

    fn add_scores(&self, _: &[u32], scores: &mut Scores) -> bool {
        self.parts
            .iter()
            .all(|(factor, part)| scores.scaled(*factor, |scores| part.add_scores(scores)))
    }

    fn mirror(&mut self) {
        self.ceiling = self.sum(|part| part.mirror());
    }

    fn remainder(&self) -> Self {
        let parts = self.parts.iter().map(|(factor, part)| (*factor, part.remainder())).collect();
        Self { parts, ceiling: 0.0, run: Vec::new(), ..*self }
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        self.parts.iter().fold(true, |are_means, (_, part)| part.push_profile(profile) & are_means)
    }

    fn push_point(&self, point: &mut Vec<f64>) -> Option<LossShape> {
        let mut shape = None;
        for &(factor, ref part) in &self.parts {
            let start = point.len();
            let factor = match shape.insert(part.push_point(point)?) {
                LossShape::Squares => factor.sqrt(),
                LossShape::Entropy => factor,
            };
            point[start..].iter_mut().for_each(|number| *number *= factor);
        }
        shape
    }

    fn rows(&self) -> [usize; 2] {
        self.parts[0].1.rows()
    }

    fn weights(&self) -> [f64; 2] {
        self.parts[0].1.weights()
    }

    fn predictions(&self) -> Predictions {
        self.parts[0].1.predictions()
    }

    fn is_valid(&self) -> bool {
        self.parts.iter().all(|(_, part)| part.is_valid())
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        Ratio(self.ceiling, 1.0)
    }

    fn gain(&mut self) -> f64 {
        self.sum(|part| part.gain())
    }
}

/// A [`Criterion`] with its types hidden.
trait Output: Sync {
    fn describe(&self, rows: &[u32]) -> Part<'_>;
    fn bytes_per_row(&self) -> usize;
    fn n_outcomes(&self) -> usize;
}

impl<C: Criterion> Output for C {
    fn bytes_per_row(&self) -> usize {
        Criterion::bytes_per_row(self) + 2 * size_of::<C::Target>()
    }

    fn n_outcomes(&self) -> usize {
        Criterion::n_outcomes(self)
    }

    fn describe(&self, rows: &[u32]) -> Part<'_> {
        checkpoint_if_long(rows.len());
        let targets: Vec<C::Target> = rows.iter().map(|&row| self.target(row as usize)).collect();
        let summary = self.summarize(&targets);
        let Summary { n_rows, weight, impurity, is_pure, .. } = summary;
        let detail = Box::new(Described { criterion: self, summary, targets });
        Summary { n_rows, weight, impurity, is_pure, detail }
    }
}

/// One output of one node.
pub trait OutputNode<'a>: Send + Sync {
    fn push_value(&self, values: &mut Vec<f64>);
    fn push_class_counts(&self, counts: &mut Vec<u32>);
    /// The one outcome of a row of the table.
    fn outcome(&self, row: usize) -> (usize, f64);
    fn exponent(&self) -> i32;
    /// `largest` is the greatest exponent of any output.
    fn cursor(&self, largest: i32) -> BoxedCursor<'a>;
}

struct Described<'a, C: Criterion> {
    criterion: &'a C,
    summary: Summary<C::Detail>,
    targets: Vec<C::Target>,
}

impl<'a, C: Criterion> OutputNode<'a> for Described<'a, C> {
    fn push_value(&self, values: &mut Vec<f64>) {
        self.criterion.push_value(&self.summary, values);
    }

    fn push_class_counts(&self, counts: &mut Vec<u32>) {
        self.criterion.push_class_counts(&self.summary, counts);
    }

    fn outcome(&self, row: usize) -> (usize, f64) {
        let outcomes = self.criterion.outcomes(&self.summary, self.criterion.target(row));
        outcomes.into_iter().next().unwrap_or_default()
    }

    fn exponent(&self) -> i32 {
        self.criterion.exponent(&self.summary)
    }

    fn cursor(&self, largest: i32) -> BoxedCursor<'a> {
        let mut samples = Vec::new();
        let cursor = self.criterion.measure(&self.summary, &self.targets, &mut samples);
        let profile_unit = power_of_two((self.exponent() - largest) / 2);
        Box::new(WithSamples { cursor, samples: Arc::new(samples), profile_unit })
    }
}

/// A [`Cursor`] with its types hidden. A move returns the new ceiling, which saves a call.
pub trait OutputCursor<'a>: Send + Sync {
    fn duplicate(&self) -> BoxedCursor<'a>;
    fn rewind(&mut self);
    fn take_row(&mut self, member: u32) -> f64;
    fn take_rows(&mut self, members: &[u32]) -> f64;
    fn mirror(&mut self) -> f64;
    fn remainder(&self) -> BoxedCursor<'a>;
    fn push_profile(&self, profile: &mut Vec<f64>) -> bool;
    fn push_point(&self, point: &mut Vec<f64>) -> Option<LossShape>;
    fn rows(&self) -> [usize; 2];
    fn weights(&self) -> [f64; 2];
    fn predictions(&self) -> Predictions;
    fn is_valid(&self) -> bool;
    /// The node's loss, and the exponent of its unit.
    fn loss(&self) -> (f64, i32);
    fn gain(&mut self) -> f64;
    fn add_scores(&self, scores: &mut Scores) -> bool;
}

#[derive(Clone)]
struct WithSamples<K: Cursor> {
    cursor: K,
    samples: Arc<Vec<K::Sample>>,
    /// Makes this output's profile comparable with the others'.
    profile_unit: f64,
}

impl<'a, K: Cursor<Sample: Send + Sync> + 'a> OutputCursor<'a> for WithSamples<K> {
    fn duplicate(&self) -> BoxedCursor<'a> {
        Box::new(self.clone())
    }

    fn rewind(&mut self) {
        self.cursor.rewind();
    }

    fn take_row(&mut self, member: u32) -> f64 {
        self.cursor.take_row(self.samples[member as usize]);
        self.cursor.ceiling().value()
    }

    fn take_rows(&mut self, members: &[u32]) -> f64 {
        let samples = self.samples.as_slice();
        self.cursor.take_rows(members.iter().map(|&member| samples[member as usize]));
        self.cursor.ceiling().value()
    }

    fn mirror(&mut self) -> f64 {
        self.cursor.mirror();
        self.cursor.ceiling().value()
    }

    fn remainder(&self) -> BoxedCursor<'a> {
        let samples = Arc::clone(&self.samples);
        Box::new(Self { cursor: self.cursor.remainder(), samples, ..*self })
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let (start, are_means) = (profile.len(), self.cursor.push_profile(profile));
        profile[start..].iter_mut().for_each(|number| *number *= self.profile_unit);
        are_means
    }

    fn push_point(&self, point: &mut Vec<f64>) -> Option<LossShape> {
        self.cursor.push_point(point)
    }

    fn rows(&self) -> [usize; 2] {
        self.cursor.rows()
    }

    fn weights(&self) -> [f64; 2] {
        self.cursor.weights()
    }

    fn predictions(&self) -> Predictions {
        self.cursor.predictions()
    }

    fn is_valid(&self) -> bool {
        self.cursor.is_valid()
    }

    fn loss(&self) -> (f64, i32) {
        (self.cursor.node_loss(), self.cursor.exponent())
    }

    fn gain(&mut self) -> f64 {
        self.cursor.gain()
    }

    fn add_scores(&self, scores: &mut Scores) -> bool {
        self.cursor.add_scores(&self.samples, scores)
    }
}
