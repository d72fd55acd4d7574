//! A node's rows, each with its target. A *member* is a row numbered within its node.

use std::ops::Range;

use super::Routing;
use crate::criterion::{Blocks, Criterion, Summary};
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// The fewest targets worth giving to another thread.
const BLOCK_ROWS: usize = 1 << 14;

#[derive(Clone)]
pub struct Members<T> {
    /// Positions in the table. They increase until they are [sorted](Self::sort_by_class).
    pub rows: Vec<u32>,
    pub targets: Vec<T>,
}

impl<T: Copy + Send + Sync> Members<T> {
    pub fn new<C: Criterion<Target = T>>(criterion: &C, rows: Vec<u32>, workers: Workers) -> Self {
        let per_row = size_of::<T>() + criterion.bytes_per_row();
        memory::ensure(rows.len() * per_row, "the targets");
        Self { targets: workers.convert(&rows, |&row| criterion.target(row as usize)), rows }
    }

    pub fn with_capacity(n_rows: usize) -> Self {
        Self { rows: Vec::with_capacity(n_rows), targets: Vec::with_capacity(n_rows) }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Puts each class's members together, and returns every member's new number.
    pub fn sort_by_class<C: Criterion<Target = T>>(&mut self, criterion: &C) -> Vec<u32> {
        let Some(mut numbers) = self
            .targets
            .iter()
            .map(|&target| criterion.class(target))
            .collect::<Option<Vec<u32>>>()
        else {
            return (0..self.len() as u32).collect();
        };
        let (mut starts, mut start) = (vec![0; criterion.n_outcomes()], 0);
        numbers.iter().for_each(|&class| starts[class as usize] += 1);
        starts.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        let before = self.clone();
        for ((number, row), target) in numbers.iter_mut().zip(before.rows).zip(before.targets) {
            let next = &mut starts[*number as usize];
            (self.rows[*next as usize], self.targets[*next as usize]) = (row, target);
            (*number, *next) = (*next, *next + 1);
        }
        numbers
    }

    /// Moves the members out, leaving none.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::with_capacity(0))
    }

    #[inline]
    pub fn summarize<C: Criterion<Target = T>>(
        &self,
        criterion: &C,
        workers: Workers,
    ) -> Summary<C::Detail> {
        if workers.is_serial() || self.len() < BLOCK_ROWS {
            return criterion.summarize(&self.targets);
        }
        self.summarize_run(0..self.len(), criterion, workers)
    }

    pub fn summarize_run<C: Criterion<Target = T>>(
        &self,
        run: Range<usize>,
        criterion: &C,
        workers: Workers,
    ) -> Summary<C::Detail> {
        let workers = workers.only_if(run.len() >= BLOCK_ROWS);
        let blocks = self.targets[run].chunks(BLOCK_ROWS).collect();
        criterion.summarize(&SharedBlocks { blocks, workers })
    }

    /// The members that `routing.sides` sends left and right. It also fills `routing.positions`.
    #[inline]
    pub fn divide(&self, routing: &mut Routing) -> [Self; 2] {
        routing.find_positions();
        routing.positions.each_ref().map(|positions| {
            let mut members = Self::with_capacity(positions.len());
            members.extend_from(self, positions);
            members
        })
    }

    /// Appends the members of `other` at these positions.
    #[inline]
    pub fn extend_from(&mut self, other: &Self, positions: &[u32]) {
        pick(&mut self.rows, &other.rows, positions);
        pick(&mut self.targets, &other.targets, positions);
    }
}

/// Targets in blocks that threads can measure separately.
pub struct SharedBlocks<'a, T> {
    pub blocks: Vec<&'a [T]>,
    pub workers: Workers,
}

impl<T: Sync> Blocks<T> for SharedBlocks<'_, T> {
    fn reduce<A: Send>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let reduce = |blocks: &[&[T]]| blocks.iter().map(|block| measure(block)).reduce(&merge);
        let shares = self.blocks.chunks(self.workers.share(self.blocks.len()));
        let total = self.workers.map(shares, reduce).into_iter().flatten().reduce(&merge);
        total.unwrap_or_else(|| measure(&[]))
    }
}

/// Appends the items of `from` at these positions.
#[inline]
pub fn pick<T: Copy>(into: &mut Vec<T>, from: &[T], positions: &[u32]) {
    into.extend(positions.iter().map(|&position| from[position as usize]));
}
