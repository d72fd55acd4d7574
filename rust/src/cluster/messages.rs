//! What the coordinator asks of every partition, and what they answer.

use serde::{Deserialize, Serialize};

use super::passes::Pass;
use super::plan::{AdditiveStep, Plan};
use super::sums::NodeSums;
use super::wire::Wire;
use crate::data::{Bins, Encoding};
use crate::error::Result;
use crate::grow::Job;
use crate::learn::Portable;
use crate::runtime::threads::Workers;
use crate::search::binned::{Batch, Fetched};
use crate::tree::Rule;

/// Each split found so far, with its node. The root is node 0, and the children of the
/// split at position i are nodes 2 i + 1 and 2 i + 2.
pub type Splits = Vec<(usize, Rule)>;

#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    /// These are encoded first, so that a partition can route its rows without decoding the rest.
    pub splits: Splits,
    /// Each question, with the number of the node that it is about.
    pub asks: Vec<(usize, Ask)>,
}

#[derive(Serialize, Deserialize)]
pub enum Ask {
    /// The pass over the targets that follows these.
    Pass(Vec<Pass>),
    /// One row from each stretch of this many, to choose bins by.
    Sample(usize),
    /// The histogram, for the node that these passes describe.
    Sums(Vec<Pass>, Encoding),
    /// The rows in some candidate bins of one feature.
    Rows(u32, Bins, Vec<Batch>),
    /// How many rows float32 would move across this split.
    Misplaced(Rule),
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Answer<C: Portable> {
    Pass(Pass),
    /// The rows' values, end to end.
    Sample(Vec<f64>),
    Sums(NodeSums<C::Cell>),
    Rows(Vec<Fetched<C::Target>>),
    Misplaced(u32),
}

/// One for each ask, or `None` where no row is in the node.
pub type Answers<C> = Vec<Option<Answer<C>>>;

impl<C: Portable> Answer<C> {
    fn merge(mut self, other: Self) -> Self {
        match (&mut self, other) {
            (Self::Pass(parts), Self::Pass(more)) => parts.extend(more),
            (Self::Sample(values), Self::Sample(more)) => values.extend(more),
            (Self::Sums(sums), Self::Sums(more)) => sums.merge(&more),
            (Self::Rows(batches), Self::Rows(more)) => {
                for (rows, more) in batches.iter_mut().zip(more) {
                    rows.values.extend(more.values);
                    rows.targets.extend(more.targets);
                }
            }
            (Self::Misplaced(n_rows), Self::Misplaced(more)) => *n_rows += more,
            _ => unreachable!("answers to the same ask are of the same kind"),
        }
        self
    }
}

impl Plan {
    /// Joins several partitions' answers to one request.
    pub fn merge(&self, answers: &[&[u8]]) -> Result<Vec<u8>> {
        self.run_step(&self.no_rows()?, Workers::SERIAL, Merge(answers))
    }
}

struct Merge<'a>(&'a [&'a [u8]]);

impl AdditiveStep for Merge<'_> {
    type Output = Vec<u8>;

    fn run<C: Portable>(self, _: Job, _: &C) -> Result<Vec<u8>> {
        let join = |(own, more): (Option<Answer<C>>, Option<_>)| {
            own.into_iter().chain(more).reduce(Answer::merge)
        };
        let all = self.0.iter().map(|bytes| Answers::<C>::from_bytes(bytes));
        let merged = all.reduce(|own, more| own.into_iter().zip(more).map(join).collect());
        Ok(merged.unwrap_or_default().to_bytes())
    }
}
