//! The loss of a leaf, from sums over its rows, for a vector of leaves at once.
//!
//! Each loss is the sum of its rows' *bases*, less a *merit* that depends on a few other sums.
//! No split changes the first, so the best split is the one whose sides have the most merit.

use std::marker::PhantomData;

use fearless_simd::{SimdElement, prelude::*};

use crate::runtime::simd::nearest_whole;

/// What sums are kept in. A float holds a whole number, so that sums are the same in any order.
pub trait Number: SimdElement + From<i32> + Into<f64> + Send + Sync {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    fn from_whole(value: f64) -> Self;
}

impl Number for i32 {
    type Vector<S: Simd> = S::i32s;

    #[inline(always)]
    fn from_whole(value: f64) -> Self {
        value as Self
    }
}

impl Number for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn from_whole(value: f64) -> Self {
        value
    }
}

pub type Vector<F, S> = <<F as Formula>::Number as Number>::Vector<S>;
pub type Mask<F, S> = <Vector<F, S> as SimdBase<S>>::Mask;

pub trait Formula: Sync {
    type Number: Number;
    /// What is known of one row.
    type Target: Copy + Send + Sync;
    /// An array where its length is fixed, so that it can live in registers.
    type Sums<V: Copy + Sync>: AsRef<[V]> + AsMut<[V]> + Sync;

    fn sums<V: Copy + Sync>(&self, zero: V) -> Self::Sums<V>;

    fn base(&self, target: Self::Target) -> Self::Number;

    /// Adds a row to the chosen `lanes`.
    fn add<S: Simd>(
        &self,
        sums: &mut [Vector<Self, S>],
        target: Self::Target,
        lanes: Mask<Self, S>,
    );

    /// It is zero for a leaf without rows.
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> Vector<Self, S>) -> Vector<Self, S>;
}

#[inline(always)]
pub fn add_to<S: Simd, V: SimdBase<S>>(sum: &mut V, amount: V::Element, lanes: V::Mask) {
    *sum = lanes.select(*sum + amount, *sum);
}

/// Twice the cost of mistakes between two classes. A target is the cost of mistaking the row,
/// negated for one class, since the lesser of a and b is half of a + b − |a − b|.
pub struct TwoClassErrors<N>(pub PhantomData<N>);

impl<N: Number> Formula for TwoClassErrors<N> {
    type Number = N;
    type Target = N;
    type Sums<V: Copy + Sync> = [V; 1];

    #[inline(always)]
    fn sums<V: Copy + Sync>(&self, zero: V) -> [V; 1] {
        [zero]
    }

    #[inline(always)]
    fn base(&self, cost: N) -> N {
        N::from_whole(cost.into().abs())
    }

    #[inline(always)]
    fn add<S: Simd>(&self, sums: &mut [N::Vector<S>], cost: N, lanes: Mask<Self, S>) {
        add_to(&mut sums[0], cost, lanes);
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> N::Vector<S>) -> N::Vector<S> {
        sum(0).abs()
    }
}

/// A row's class and weight.
pub type Labelled<N> = (u32, N);

/// The weight outside the heaviest class.
pub struct Errors<N> {
    pub n_classes: usize,
    pub number: PhantomData<N>,
}

impl<N: Number> Formula for Errors<N> {
    type Number = N;
    type Target = Labelled<N>;
    type Sums<V: Copy + Sync> = Vec<V>;

    #[inline(always)]
    fn sums<V: Copy + Sync>(&self, zero: V) -> Vec<V> {
        vec![zero; self.n_classes]
    }

    #[inline(always)]
    fn base(&self, (_, weight): Labelled<N>) -> N {
        weight
    }

    #[inline(always)]
    fn add<S: Simd>(&self, sums: &mut [N::Vector<S>], row: Labelled<N>, lanes: Mask<Self, S>) {
        add_to(&mut sums[row.0 as usize], row.1, lanes);
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> N::Vector<S>) -> N::Vector<S> {
        greatest(self.n_classes, sum)
    }
}

#[inline(always)]
fn greatest<S: Simd, V: SimdBase<S>>(n_sums: usize, sum: impl Fn(usize) -> V) -> V {
    let mut greatest = sum(0);
    for index in 1..n_sums {
        greatest = greatest.max(sum(index));
    }
    greatest
}

/// The cost of mistakes under a loss matrix. There is a sum for each class that could be
/// predicted, of what that would save on the worst prediction for every row.
pub struct CostlyErrors {
    /// By true class, and then by predicted class.
    pub savings: Vec<Vec<f64>>,
}

impl Formula for CostlyErrors {
    type Number = f64;
    type Target = Labelled<f64>;
    type Sums<V: Copy + Sync> = Vec<V>;

    #[inline(always)]
    fn sums<V: Copy + Sync>(&self, zero: V) -> Vec<V> {
        vec![zero; self.savings.len()]
    }

    #[inline(always)]
    fn base(&self, (class, weight): Labelled<f64>) -> f64 {
        nearest_whole(weight * self.savings[class as usize][class as usize])
    }

    #[inline(always)]
    fn add<S: Simd>(&self, sums: &mut [S::f64s], row: Labelled<f64>, lanes: Mask<Self, S>) {
        for (sum, saving) in sums.iter_mut().zip(&self.savings[row.0 as usize]) {
            add_to(sum, nearest_whole(row.1 * saving), lanes);
        }
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> S::f64s) -> S::f64s {
        greatest(self.savings.len(), sum)
    }
}

/// Gini impurity times weight.
pub struct Gini {
    pub n_classes: usize,
}

impl Formula for Gini {
    type Number = f64;
    type Target = Labelled<f64>;
    type Sums<V: Copy + Sync> = Vec<V>;

    #[inline(always)]
    fn sums<V: Copy + Sync>(&self, zero: V) -> Vec<V> {
        vec![zero; self.n_classes]
    }

    #[inline(always)]
    fn base(&self, (_, weight): Labelled<f64>) -> f64 {
        weight
    }

    #[inline(always)]
    fn add<S: Simd>(&self, sums: &mut [S::f64s], row: Labelled<f64>, lanes: Mask<Self, S>) {
        add_to(&mut sums[row.0 as usize], row.1, lanes);
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> S::f64s) -> S::f64s {
        let mut weight = sum(0);
        let mut squares = weight * weight;
        for class in 1..self.n_classes {
            let of_class = sum(class);
            weight += of_class;
            squares += of_class * of_class;
        }
        squares / weight.max(1.0)
    }
}

/// The sum of squared errors. A target is a row's weight, and that times its value.
pub struct SquaredError;

impl Formula for SquaredError {
    type Number = f64;
    type Target = [f64; 2];
    type Sums<V: Copy + Sync> = [V; 2];

    #[inline(always)]
    fn sums<V: Copy + Sync>(&self, zero: V) -> [V; 2] {
        [zero; 2]
    }

    #[inline(always)]
    fn base(&self, [weight, moment]: [f64; 2]) -> f64 {
        moment * moment / weight
    }

    #[inline(always)]
    fn add<S: Simd>(&self, sums: &mut [S::f64s], row: [f64; 2], lanes: Mask<Self, S>) {
        add_to(&mut sums[0], row[0], lanes);
        add_to(&mut sums[1], row[1], lanes);
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, sum: impl Fn(usize) -> S::f64s) -> S::f64s {
        let moment = sum(1);
        moment * moment / sum(0).max(1.0)
    }
}
