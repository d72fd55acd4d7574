//! Which strategies each criterion can use. Only an additive one can be binned, and can sum
//! the rows of a level; the others keep the rows themselves.

use super::binned::Binned;
use super::{Children, Context, Division, Members, Opened, Query};
use crate::criterion::{
    Additive, Agreement, Criterion, Groups, LaneGroups, ManyOutputs, NARROW, Outputs, Quantile,
    RowGroups, Summary, SummedGroups, Tally, Vote,
};
use crate::data::Table;
use crate::runtime::threads::Workers;
use crate::tree::{Rule, Side};

/// A criterion, with the types of its binned nodes and of its groups of levels.
pub trait Searchable: Criterion + Sized {
    type Binned: Binning<Self>;
    type Groups: Groups<Self>;
}

impl<C: Additive> Searchable for C {
    type Binned = Binned<C>;
    type Groups = SummedGroups<C::Cell>;
}

impl Searchable for Outputs<'_> {
    type Binned = Never;
    type Groups = RowGroups<Self::Sample>;
}

impl Searchable for ManyOutputs<'_> {
    type Binned = Never;
    type Groups = LaneGroups;
}

impl<const W: usize> Searchable for Quantile<'_, W, NARROW> {
    type Binned = Never;
    type Groups = RowGroups<Self::Sample>;
}

/// The binned strategy, as a trait so that criteria without it compile none of it.
pub trait Binning<C: Searchable>: Send + Sized {
    /// Takes the members, if there are enough of them for histograms to pay.
    fn if_large(
        context: &Context<C>,
        members: &mut Members<C::Target>,
        features: &[u32],
        node: &Summary<C::Detail>,
        workers: Workers,
    ) -> Option<Self>;

    /// About the most memory that a binned node of `n_rows` takes, if it would be binned.
    fn footprint(context: &Context<C>, n_rows: usize, workers: Workers) -> Option<usize>;

    /// Runs `task` on the columns, unless all are known to be constant.
    fn open<R>(
        &mut self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        task: impl FnOnce(Opened<C>) -> R,
    ) -> Option<R>;

    /// Runs `task` on the same columns, with `votes` for the rows of [`Self::blocks`] as targets.
    fn open_for_votes<'v, R>(
        &self,
        node: &Summary<Tally>,
        votes: &[Vote],
        query: &Query<Agreement<'v>>,
        task: impl FnOnce(Opened<Agreement<'v>>) -> R,
    ) -> R;

    fn blocks(&self) -> Vec<&[u32]>;

    /// Replaces `sides` with the side that each row of [`Self::blocks`] goes to.
    fn route(&self, table: Table, rule: &Rule, sides: &mut Vec<Side>);

    fn divide(self, division: &Division<C>) -> Children<C>;
}

/// Stands for the binned nodes of a criterion that is not additive. None can be made.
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

    fn footprint(_: &Context<C>, _: usize, _: Workers) -> Option<usize> {
        None
    }

    fn open<R>(
        &mut self,
        _: &Summary<C::Detail>,
        _: &Query<C>,
        _: impl FnOnce(Opened<C>) -> R,
    ) -> Option<R> {
        match *self {}
    }

    fn open_for_votes<'v, R>(
        &self,
        _: &Summary<Tally>,
        _: &[Vote],
        _: &Query<Agreement<'v>>,
        _: impl FnOnce(Opened<Agreement<'v>>) -> R,
    ) -> R {
        match *self {}
    }

    fn blocks(&self) -> Vec<&[u32]> {
        match *self {}
    }

    fn route(&self, _: Table, _: &Rule, _: &mut Vec<Side>) {
        match *self {}
    }

    fn divide(self, _: &Division<C>) -> Children<C> {
        match self {}
    }
}
