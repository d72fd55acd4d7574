//! What is known about each node near the root, and what must be asked next.

use serde::{Deserialize, Serialize};

use super::messages::{Answer, Answers, Ask, Request};
use super::passes::{Pass, summarize};
use super::plan::Plan;
use super::subtrees::{PendingSubtree, Top};
use super::sums::{Fetches, NodeSums};
use crate::criterion::Summary;
use crate::data::{Binner, Encoding, Matrix, Order, Table};
use crate::error::{Error, Result};
use crate::grow::{Grown, Origin};
use crate::learn::Portable;
use crate::runtime::threads::Workers;
use crate::search::binned::binner;
use crate::search::{Context, Found, Lineage, Query};

/// About how many rows are sampled to choose a node's bins, and the fewest that will do.
const SAMPLE_ROWS: usize = 2048;
const FEWEST_SAMPLED: usize = 512;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct State<C: Portable> {
    pub nodes: Vec<NodeState<C>>,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct NodeState<C: Portable> {
    pub depth: usize,
    /// A guess at its rows, for sampling them before they are counted.
    likely_rows: usize,
    passes: Vec<Pass>,
    pub stage: Stage<C>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Stage<C: Portable> {
    New,
    /// With its bins, and the number of sampled rows that they were chosen from.
    Binned(Encoding, usize),
    /// With its histogram.
    Summed(NodeSums<C::Cell>, Fetches<C::Target>),
    /// With the number of its left child. The right child has the next.
    Cut(Found, usize),
    Leaf,
    /// Small enough for one worker to grow its subtree.
    Pending(Lineage),
}

impl<C: Portable> NodeState<C> {
    pub fn new(depth: usize, likely_rows: usize) -> Self {
        Self { depth, likely_rows, passes: Vec::new(), stage: Stage::New }
    }
}

impl<C: Portable> State<C> {
    /// Files each answer to the last request under its node.
    pub fn learn(&mut self, context: &Context<C>, answers: Answers<C>) -> Result<()> {
        for ((id, ask), answer) in std::mem::take(&mut self.request.asks).into_iter().zip(answers) {
            let NodeState { passes, stage, .. } = &mut self.nodes[id];
            match (answer, ask, stage) {
                (Some(Answer::Pass(pass)), ..) => passes.push(pass),
                (Some(Answer::Sample(values)), _, stage) => {
                    let n_columns = context.table.n_columns();
                    let n_rows = values.len() / n_columns;
                    let table =
                        Table::F64(Matrix::new(&values, n_rows, n_columns, Order::RowMajor)?);
                    let (rows, features): (Vec<_>, Vec<_>) =
                        ((0..n_rows as u32).collect(), context.useful_features().collect());
                    let encoding = Binner { table, ..binner(context, Workers::SERIAL) }
                        .choose_bins(&features, &rows);
                    *stage = Stage::Binned(encoding, n_rows);
                }
                (Some(Answer::Sums(sums)), _, stage) => {
                    *stage = Stage::Summed(sums, Fetches::default())
                }
                (Some(Answer::Rows(rows)), Ask::Rows(.., batches), Stage::Summed(_, fetches)) => {
                    fetches.fetched.extend(batches.into_iter().zip(rows));
                }
                (Some(Answer::Misplaced(n_rows)), _, Stage::Cut(found, _)) => {
                    found.float32_misplaced = n_rows
                }
                _ => return Err(changed()),
            }
        }
        Ok(())
    }

    /// The node's summary, or `None` after asking for the next pass over its targets.
    pub fn summary(&mut self, id: usize, criterion: &C, plan: &Plan) -> Option<Summary<C::Detail>> {
        let NodeState { depth, likely_rows, ref mut passes, .. } = self.nodes[id];
        let summary = summarize(criterion, passes, &[]).ok();
        if summary.is_none() {
            // Sampling now, in case the node is searched, saves a round.
            if passes.is_empty() && plan.params.max_depth.is_none_or(|most| depth < most) {
                self.request.asks.push((id, Ask::Sample(likely_rows.div_ceil(SAMPLE_ROWS))));
            }
            self.request.asks.push((id, Ask::Pass(passes.clone())));
        }
        summary
    }

    /// Takes the node's search as far as it can go, and asks for what it then lacks.
    pub fn search(&mut self, id: usize, node: &Summary<C::Detail>, query: &Query<C>, plan: &Plan) {
        let (Request { splits, asks }, first_child) = (&mut self.request, self.nodes.len());
        let NodeState { depth, passes, stage, .. } = &mut self.nodes[id];
        match stage {
            _ if node.n_rows <= plan.budget.subtree_rows => {
                *stage = Stage::Pending(query.lineage.clone())
            }
            Stage::Binned(encoding, n_sampled) if *n_sampled >= node.n_rows.min(FEWEST_SAMPLED) => {
                asks.push((id, Ask::Sums(passes.clone(), encoding.clone())));
            }
            Stage::New | Stage::Binned(..) => {
                asks.push((id, Ask::Sample(node.n_rows.div_ceil(SAMPLE_ROWS))))
            }
            Stage::Summed(sums, fetches) => match sums.search(node, query, fetches) {
                _ if !fetches.wanted.is_empty() => {
                    let asked = asks.iter().filter_map(|(_, ask)| {
                        if let Ask::Rows(.., batches) = ask { Some(batches) } else { None }
                    });
                    let mut n_rows: usize = asked.flatten().map(|batch| batch.n_rows).sum();
                    fetches.wanted.retain(|batch| {
                        let fits = n_rows == 0 || n_rows + batch.n_rows <= plan.budget.fetch_rows;
                        n_rows += batch.n_rows * usize::from(fits);
                        fits
                    });
                    for batches in fetches.wanted.chunk_by(|a, b| a.column == b.column) {
                        let column = &sums.encoding.columns[batches[0].column];
                        asks.push((
                            id,
                            Ask::Rows(column.feature, column.bins.clone(), batches.to_vec()),
                        ));
                    }
                }
                None => *stage = Stage::Leaf,
                Some(found) => {
                    splits.push((id, found.rule.clone()));
                    if found.needs_float64() {
                        asks.push((id, Ask::Misplaced(found.rule.clone())));
                    }
                    *stage = Stage::Cut(found, first_child);
                    let children =
                        [(); 2].map(|()| NodeState::new(*depth + 1, node.n_rows.div_ceil(2)));
                    self.nodes.extend(children);
                }
            },
            Stage::Cut(..) | Stage::Leaf | Stage::Pending(_) => {}
        }
    }

    /// Finds which leaves of the grown tree are pending subtrees.
    pub fn top(&self, grown: Grown, origin: Origin) -> Top {
        let (mut pending, mut waiting) = (Vec::new(), vec![0]);
        for (position, &is_split) in grown.nodes.shape().iter().enumerate() {
            let id = waiting.pop().unwrap_or(0);
            match self.nodes[id] {
                NodeState { stage: Stage::Cut(_, left), .. } if is_split => {
                    waiting.extend([left + 1, left])
                }
                NodeState { stage: Stage::Pending(ref lineage), .. } => {
                    pending.push(PendingSubtree {
                        position,
                        id,
                        origin: origin.at_node(lineage.clone()),
                    });
                }
                _ => {}
            }
        }
        Top { grown, pending }
    }
}

fn changed() -> Error {
    Error::Invalid("X or y changed while the tree was being fitted".into())
}
