//! One partition's part in a round: finding its rows' nodes, and answering for them.

use super::messages::{Answer, Answers, Ask, Request, Splits};
use super::passes::summarize;
use super::plan::{AdditiveStep, Plan};
use super::sums::{NodeSums, fetch};
use super::wire::Wire;
use crate::data::sample_of;
use crate::error::{Error, Result};
use crate::grow::Job;
use crate::learn::{Dataset, Portable};
use crate::runtime::threads::{Jobs, Workers};
use crate::search::Context;

/// A partition's rows of positive weight, grouped by node.
pub struct Located<Rows> {
    pub rows: Rows,
    /// Where each node's rows start and end in `rows`. They stay sorted until the node is split.
    pub ranges: Vec<[u32; 2]>,
}

impl Located<Vec<u32>> {
    pub fn at_root(data: &Dataset) -> Result<Self> {
        let rows = data.valid_rows()?;
        Ok(Self { ranges: vec![[0, rows.len() as u32]], rows })
    }

    /// Sends the rows through the request's splits that they have yet to pass.
    pub fn descend(&mut self, data: &Dataset, request: &[u8]) {
        let mut buffers = Default::default();
        for (node, rule) in Splits::from_bytes(request).iter().skip(self.ranges.len() / 2) {
            let [start, end] = self.ranges[*node];
            let rows = &mut self.rows[start as usize..end as usize];
            let middle = start + rule.partition(&data.table, rows, &mut buffers) as u32;
            self.ranges.extend([[start, middle], [middle, end]]);
        }
    }
}

impl Plan {
    /// The table is read only if [`Round::reads_table`](super::Round::reads_table) says so.
    pub fn answer(
        &self,
        data: &Dataset,
        located: &Located<&[u32]>,
        request: &[u8],
        jobs: Jobs,
    ) -> Result<Vec<u8>> {
        let step = Respond { located, request: Request::from_bytes(request) };
        Workers::run(jobs, true, |workers| self.run_step(data, workers, step))?
    }
}

struct Respond<'a> {
    located: &'a Located<&'a [u32]>,
    request: Request,
}

impl AdditiveStep for Respond<'_> {
    type Output = Vec<u8>;

    fn run<C: Portable>(self, job: Job, criterion: &C) -> Result<Vec<u8>> {
        let (context, Located { rows, ranges }) = (&job.context(criterion), self.located);
        let answers = job.workers.map(self.request.asks, |(node, ask)| {
            let rows = &rows[ranges[node][0] as usize..ranges[node][1] as usize];
            (!rows.is_empty()).then(|| answer(context, ask, rows, job.workers)).transpose()
        });
        Ok(answers.into_iter().collect::<Result<Answers<C>>>()?.to_bytes())
    }
}

fn answer<C: Portable>(
    context: &Context<C>,
    ask: Ask,
    rows: &[u32],
    workers: Workers,
) -> Result<Answer<C>> {
    let Context { table, criterion, .. } = *context;
    let out_of_step = || Error::Invalid("a worker's passes differ from the coordinator's".into());
    Ok(match ask {
        Ask::Pass(mut passes) => {
            let targets: Vec<_> = rows.iter().map(|&row| criterion.target(row as usize)).collect();
            Answer::Pass(summarize(criterion, &mut passes, &targets).err().ok_or_else(out_of_step)?)
        }
        Ask::Sample(stretch) => {
            let values = |row: u32| {
                (0..table.n_columns()).map(move |column| table.value(row as usize, column))
            };
            Answer::Sample(sample_of([rows], stretch).into_iter().flat_map(values).collect())
        }
        Ask::Sums(mut passes, encoding) => {
            let node = summarize(criterion, &mut passes, &[]).map_err(|_| out_of_step())?;
            Answer::Sums(NodeSums::of(context, &node, encoding, rows, workers))
        }
        Ask::Misplaced(rule) => Answer::Misplaced(rule.count_float32_misplaced(&table, rows)),
        Ask::Rows(feature, bins, batches) => {
            Answer::Rows(fetch(context, (feature, &bins), &batches, rows))
        }
    })
}
