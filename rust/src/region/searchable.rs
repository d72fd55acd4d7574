//! Which criteria have binned nodes.

use super::binned::Binned;
use super::{Children, Context, Division, Found, Members, Query};
use crate::criterion::{Additive, Criterion, NARROW, Outputs, Quantile, Summary};
use crate::split::Deck;
use crate::threads::Workers;

/// A criterion, with the type of its binned nodes.
pub trait Searchable: Criterion + Sized {
    type Binned: Binning<Self>;
}

impl<C: Additive> Searchable for C {
    type Binned = Binned<C>;
}

impl Searchable for Outputs<'_> {
    type Binned = Never;
}

impl<const W: usize> Searchable for Quantile<'_, W, NARROW> {
    type Binned = Never;
}

pub trait Binning<C: Searchable>: Send + Sized {
    /// Takes the members, if there are enough of them for histograms to pay.
    fn if_large(
        context: &Context<C>,
        members: &mut Members<C::Target>,
        features: &[u32],
        node: &Summary<C::Detail>,
        workers: Workers,
    ) -> Option<Self>;

    fn search(
        &mut self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        deck: &mut Deck,
    ) -> Option<Found>;

    fn divide(self, division: &Division<C>) -> Children<C>;
}

/// The binned nodes of a criterion that has no sums to bin.
pub enum Never {}

impl<C: Searchable> Binning<C> for Never {
    fn if_large(
        _: &Context<C>,
        _: &mut Members<C::Target>,
        _: &[u32],
        _: &Summary<C::Detail>,
        _: Workers,
    ) -> Option<Self> {
        None
    }

    fn search(&mut self, _: &Summary<C::Detail>, _: &Query<C>, _: &mut Deck) -> Option<Found> {
        match *self {}
    }

    fn divide(self, _: &Division<C>) -> Children<C> {
        match self {}
    }
}
