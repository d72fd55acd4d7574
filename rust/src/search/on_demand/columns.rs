//! Reading one column of a node, from a dense table or a sparse one.

use std::sync::Arc;

use crate::data::{ABSENT, Nonzeros, Table, any_differ};
use crate::runtime::interrupt::{checkpoint_at, checkpoint_if_long};
use crate::runtime::threads::Workers;
use crate::search::{Query, Routing};
use crate::split::{Draw, SortedRows, Values};

#[derive(Clone)]
pub enum Source {
    /// The features that may still vary.
    Dense(Arc<[u32]>),
    /// The non-zeros of the node or of an ancestor, so dividing a node never moves them.
    Sparse(Arc<Nonzeros>),
}

impl Source {
    pub fn features(&self) -> &[u32] {
        match self {
            Self::Dense(features) => features,
            Self::Sparse(nonzeros) => &nonzeros.features,
        }
    }

    /// Whether a node should copy out its own non-zeros. It should once an eighth of the listed
    /// rows belong to other nodes, provided that its subtree will read more columns than the copy.
    /// It always will if it draws until it has enough that vary, but if those are a small share of
    /// the columns, it can wait until half of the rows are gone.
    pub fn is_too_wide(&self, n_rows: usize, draw: Draw) -> bool {
        let Self::Sparse(nonzeros) = self else { return false };
        let n_columns = nonzeros.features.len();
        let will_pay = match draw.skips_constant {
            true => n_rows * 2 <= nonzeros.n_rows || draw.max_features * 8 >= n_columns,
            false => n_rows.saturating_mul(draw.max_features) >= n_columns,
        };
        n_rows * 8 <= nonzeros.n_rows * 7 && will_pay
    }
}

pub struct Columns<'a, S> {
    pub table: Table<'a>,
    pub source: &'a Source,
    pub rows: &'a [u32],
    pub member_of_row: &'a [u32],
    pub samples: &'a [S],
}

pub struct ColumnBuffers<S> {
    values: Vec<f64>,
    members: Vec<u32>,
    sorted: SortedRows<S>,
    routings: [Routing; 2],
}

impl<S> Default for ColumnBuffers<S> {
    fn default() -> Self {
        let (values, members, sorted, routings) = Default::default();
        Self { values, members, sorted, routings }
    }
}

impl<S: Copy> Columns<'_, S> {
    /// The query's workers, if these columns have values enough to share.
    pub fn workers_for<C>(&self, slots: &[usize], query: &Query<C>) -> Workers {
        let per_column = match self.source {
            Source::Dense(_) => self.rows.len(),
            Source::Sparse(nonzeros) => {
                nonzeros.n_entries().div_ceil(nonzeros.features.len().max(1))
            }
        };
        query.workers.only_if(
            slots.len() > 1 && slots.len() * per_column * 4 >= query.context.tuning.parallel_work,
        )
    }

    pub fn varies(&self, slot: usize) -> bool {
        match self.source {
            Source::Dense(features) => self.table.varies(features[slot], self.rows),
            Source::Sparse(nonzeros) => {
                let values = || self.nonzeros(nonzeros, slot).map(|(value, _)| value);
                match nonzeros.column(slot).0.len() < self.rows.len() {
                    true => values().next().is_some(),
                    false => {
                        (1..self.rows.len()).contains(&values().count()) || any_differ(values())
                    }
                }
            }
        }
    }

    /// The column in order of value, unless it is plainly constant.
    #[inline]
    pub fn sorted<'b>(
        &self,
        slot: usize,
        ColumnBuffers { values, sorted, .. }: &'b mut ColumnBuffers<S>,
    ) -> Option<&'b SortedRows<S>> {
        match self.source {
            Source::Dense(features) => {
                values.clear();
                self.table.gather(features[slot] as usize, self.rows, values);
                if !any_differ(values.iter().copied()) {
                    return None;
                }
                sorted.sort(values, |member| self.samples[member]);
            }
            Source::Sparse(nonzeros) => {
                let rows = self
                    .nonzeros(nonzeros, slot)
                    .map(|(value, member)| (value, self.samples[member as usize]));
                sorted.copy_nonzeros(rows, self.rows.len());
            }
        }
        Some(&*sorted).filter(|sorted| !sorted.is_empty())
    }

    /// The column in no order, a way to find each value's sample, and spare buffers.
    #[inline]
    pub fn unsorted<'b>(
        &'b self,
        slot: usize,
        ColumnBuffers { values, members, routings, .. }: &'b mut ColumnBuffers<S>,
    ) -> (Values<'b>, impl Fn(usize) -> S + 'b, &'b mut [Routing; 2]) {
        let (listed, members): (&[f64], &[u32]) = match self.source {
            Source::Dense(features) => {
                values.clear();
                self.table.gather(features[slot] as usize, self.rows, values);
                (values, &[])
            }
            Source::Sparse(nonzeros) => {
                let (entries, mut n_own) = (self.entries(nonzeros, slot), 0);
                values.resize(values.len().max(entries.len()), 0.0);
                members.resize(values.len(), 0);
                for (value, member) in entries {
                    (values[n_own], members[n_own]) = (value, member);
                    n_own += usize::from(member != ABSENT);
                }
                (&values[..n_own], &members[..n_own])
            }
        };
        let sample_at = move |position| {
            self.samples[members.get(position).map_or(position, |&member| member as usize)]
        };
        (Values { listed, n_zeros: self.rows.len() - listed.len() }, sample_at, routings)
    }

    #[inline]
    fn nonzeros(&self, nonzeros: &Nonzeros, slot: usize) -> impl Iterator<Item = (f64, u32)> {
        self.entries(nonzeros, slot).filter(|&(_, member)| member != ABSENT)
    }

    /// Each listed value of a column, and its member, which is [`ABSENT`] if it is another node's.
    #[inline]
    fn entries(
        &self,
        nonzeros: &Nonzeros,
        slot: usize,
    ) -> impl ExactSizeIterator<Item = (f64, u32)> {
        let (rows, values) = nonzeros.column(slot);
        checkpoint_if_long(rows.len());
        checkpoint_at(slot);
        let members = rows.iter().map(|&row| self.member_of_row[row as usize]);
        values.iter().copied().zip(members)
    }
}
