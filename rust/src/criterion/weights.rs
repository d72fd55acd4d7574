//! The three kinds of row weight: none, whole-number counts, and any positive number.
//!
//! Each formula is written once and takes the kind as a type parameter. Under every kind a row
//! still counts as one row, since limits such as `min_samples_leaf` are on rows.

use serde::{Deserialize, Serialize};

use super::fixed::{Fixed, Limbs, NARROW, WeightScale};
use super::passes::Extent;
use super::sum::{Sum, sum_by_field};

/// A row's weight.
pub trait Weight: Copy + Send + Sync + 'static {
    /// What [`Self::units`] chooses.
    type Units: Units;
    /// The weight in those units, ready to be summed.
    type Scaled: Copy + Send + Sync;
    /// The number of rows in a group, and their total weight.
    type Mass: Sum;
    /// Precise enough for a sum of numbers times such weights.
    type Limbs: Limbs;

    const IS_ONE: bool = false;

    fn new(weight: f64) -> Self;

    #[inline]
    fn of_row(weights: Option<&[f64]>, row: usize) -> Self {
        Self::new(weights.filter(|_| !Self::IS_ONE).map_or(1.0, |weights| weights[row]))
    }

    fn value(self) -> f64;

    /// The units in which to sum a node's weights. Whole numbers never ask for its `extent`.
    fn units<E>(extent: impl FnOnce() -> Result<Extent, E>) -> Result<Self::Units, E>;

    fn scaled(self, units: &Self::Units) -> Self::Scaled;

    /// The mass of one row.
    fn mass(weight: Self::Scaled) -> Self::Mass;

    fn rows(mass: Self::Mass) -> u32;

    /// The total weight, if this kind is whole.
    fn count(mass: Self::Mass) -> Option<u32>;

    /// The total weight, in `units`.
    fn total(mass: Self::Mass, units: &Self::Units) -> f64;
}

/// The units of a node's weights. Those of whole numbers are `()`, as they need no scaling.
pub trait Units: Copy + Send + Sync {
    /// One unit is a weight of two to this power.
    fn exponent(&self) -> i32 {
        0
    }

    /// Converts a weight in these units back to the caller's.
    #[inline]
    fn undo(&self, weight: f64) -> f64 {
        weight
    }

    /// Whether these units are fine enough for a descendant whose `own` would be those.
    fn suits(&self, _own: &Self) -> bool {
        true
    }
}

impl Units for () {}

/// Every row weighs one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct One;

impl Weight for One {
    type Units = ();
    type Scaled = Self;
    type Mass = u32;
    type Limbs = Fixed<NARROW>;

    const IS_ONE: bool = true;

    fn new(_: f64) -> Self {
        Self
    }

    fn value(self) -> f64 {
        1.0
    }

    fn units<E>(_: impl FnOnce() -> Result<Extent, E>) -> Result<(), E> {
        Ok(())
    }

    fn scaled(self, (): &()) -> Self {
        self
    }

    fn mass(_: Self) -> u32 {
        1
    }

    fn rows(mass: u32) -> u32 {
        mass
    }

    fn count(mass: u32) -> Option<u32> {
        Some(mass)
    }

    fn total(mass: u32, (): &()) -> f64 {
        mass.into()
    }
}

/// A whole number, such as how often a bootstrap sample drew the row.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Count(pub u16);

impl Count {
    /// Whether whole weights of up to `heaviest`, which sum to `total`, can be held as counts.
    /// The limit on the total lets the product of two sums fit in an `i64`.
    pub fn can_hold(heaviest: f64, total: f64) -> bool {
        heaviest <= u16::MAX.into() && total <= i32::MAX.into()
    }
}

impl Weight for Count {
    type Units = ();
    type Scaled = Self;
    /// Rows in the low half and weight in the high half, so that one addition updates both.
    type Mass = u64;
    type Limbs = Fixed<NARROW>;

    fn new(weight: f64) -> Self {
        Self(weight as u16)
    }

    fn value(self) -> f64 {
        self.0.into()
    }

    fn units<E>(_: impl FnOnce() -> Result<Extent, E>) -> Result<(), E> {
        Ok(())
    }

    fn scaled(self, (): &()) -> Self {
        self
    }

    fn mass(weight: Self) -> u64 {
        u64::from(weight.0) << 32 | 1
    }

    fn rows(mass: u64) -> u32 {
        mass as u32
    }

    fn count(mass: u64) -> Option<u32> {
        Some((mass >> 32) as u32)
    }

    fn total(mass: u64, (): &()) -> f64 {
        f64::from((mass >> 32) as u32)
    }
}

/// Any positive number. It is summed in fixed point, in `N` limbs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Real<const N: usize>(f64);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct RealMass<const N: usize> {
    weight: Fixed<N>,
    rows: u32,
}

sum_by_field!(RealMass<N>: weight, rows);

impl<const N: usize> Weight for Real<N> {
    type Units = WeightScale;
    type Scaled = Fixed<N>;
    type Mass = RealMass<N>;
    type Limbs = Fixed<N>;

    fn new(weight: f64) -> Self {
        Self(weight)
    }

    fn value(self) -> f64 {
        self.0
    }

    fn units<E>(extent: impl FnOnce() -> Result<Extent, E>) -> Result<WeightScale, E> {
        extent().map(|extent| WeightScale::new(extent.n_rows, extent.heaviest()))
    }

    #[inline]
    fn scaled(self, units: &WeightScale) -> Fixed<N> {
        units.radix.encode(units.apply(self.0))
    }

    fn mass(weight: Fixed<N>) -> RealMass<N> {
        RealMass { weight, rows: 1 }
    }

    fn rows(mass: RealMass<N>) -> u32 {
        mass.rows
    }

    fn count(_: RealMass<N>) -> Option<u32> {
        None
    }

    #[inline]
    fn total(mass: RealMass<N>, units: &WeightScale) -> f64 {
        units.radix.decode(mass.weight)
    }
}
