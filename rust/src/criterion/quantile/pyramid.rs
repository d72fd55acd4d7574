//! Sums over ranked targets, in blocks of growing size, and a search through them.

use std::ops::{Add, Range, Sub};

use crate::criterion::fixed::{Fixed, Goal, Radix};

/// Each tier's blocks are two to this power times as long as the last's.
const TIER_BITS: usize = 4;

/// Weights in `W` limbs, and weighted deviations in `D`.
#[derive(Clone, Copy, Default)]
pub struct Sums<const W: usize, const D: usize> {
    pub weight: Fixed<W>,
    pub deviations: Fixed<D>,
}

impl<const W: usize, const D: usize> Add for Sums<W, D> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, deviations: self.deviations + other.deviations }
    }
}

impl<const W: usize, const D: usize> Sub for Sums<W, D> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { weight: self.weight - other.weight, deviations: self.deviations - other.deviations }
    }
}

#[derive(Clone)]
pub struct Pyramid<const W: usize, const D: usize> {
    /// The tiers end to end, single ranks first.
    blocks: Vec<Sums<W, D>>,
    starts: [u32; 8],
    pub n_tiers: usize,
}

impl<const W: usize, const D: usize> Pyramid<W, D> {
    pub fn new(n_ranks: usize) -> Self {
        let n_tiers = (n_ranks - 1).max(1).ilog2() as usize / TIER_BITS + 1;
        let (mut starts, mut end) = ([0; 8], 0);
        for (tier, start) in starts.iter_mut().enumerate().take(n_tiers) {
            *start = end as u32;
            end += n_ranks.div_ceil(1 << (tier * TIER_BITS));
        }
        Self { blocks: vec![Sums::default(); end], starts, n_tiers }
    }

    #[inline]
    fn index(&self, tier: usize, rank: usize) -> usize {
        self.starts[tier] as usize + (rank >> (tier * TIER_BITS))
    }

    /// The block of this tier that holds `rank`.
    #[inline]
    pub fn block(&self, tier: usize, rank: usize) -> Sums<W, D> {
        self.blocks[self.index(tier, rank)]
    }

    #[inline]
    pub fn add(&mut self, rank: usize, sums: Sums<W, D>) {
        for tier in 0..self.n_tiers {
            let index = self.index(tier, rank);
            self.blocks[index] = self.blocks[index] + sums;
        }
    }

    /// The sums of these `ranks`, taken in the longest blocks that fit.
    pub fn sum(&self, Range { start: mut rank, end }: Range<usize>) -> Sums<W, D> {
        let mut total = Sums::default();
        while rank < end {
            let bits = rank.trailing_zeros().min((end - rank).ilog2());
            let tier = (bits as usize / TIER_BITS).min(self.n_tiers - 1);
            (total, rank) = (total + self.block(tier, rank), rank + (1 << (tier * TIER_BITS)));
        }
        total
    }

    /// What is left once `part`, which has the same ranks, is taken away.
    pub fn less(&self, part: &Self) -> Self {
        let blocks = self.blocks.iter().zip(&part.blocks).map(|(&all, &taken)| all - taken);
        Self { blocks: blocks.collect(), ..*self }
    }

    /// Empties a pyramid in which only these ranks were added to.
    pub fn clear(&mut self, ranks: &[u32]) {
        // A sparse column adds to few, and must not pay for the rest.
        if ranks.len() * self.n_tiers * 4 > self.blocks.len() {
            return self.blocks.fill(Sums::default());
        }
        for (tier, &rank) in
            (0..self.n_tiers).flat_map(|tier| ranks.iter().map(move |rank| (tier, rank)))
        {
            let index = self.index(tier, rank as usize);
            self.blocks[index] = Sums::default();
        }
    }
}

/// A rank, and the sums of all ranks below it.
#[derive(Clone, Copy, Default)]
pub struct Finger<const W: usize, const D: usize> {
    pub rank: usize,
    pub below: Sums<W, D>,
}

impl<const W: usize, const D: usize> Finger<W, D> {
    /// `sums` if `rank` is below the finger, or else nothing; found without a branch.
    #[inline(always)]
    pub fn if_below(&self, rank: usize, sums: Sums<W, D>) -> Sums<W, D> {
        let is_below = rank < self.rank;
        Sums {
            weight: sums.weight.only_if(is_below),
            deviations: sums.deviations.only_if(is_below),
        }
    }

    /// Moves to the first rank at which the running weight reaches `goal`, which is positive
    /// and at most the total. Long moves go by whole blocks, so they take logarithmic time.
    #[inline(always)]
    pub fn seek(
        &mut self,
        radix: Radix,
        goal: Goal,
        n_tiers: usize,
        block: impl Fn(usize, usize) -> Sums<W, D>,
    ) {
        let reaches = |sums: Sums<W, D>| radix.reaches(sums.weight, goal);
        let length = |tier: usize| 1_usize << (tier * TIER_BITS);
        while reaches(self.below) {
            let (last, mut tier) = (self.rank - 1, 0);
            while tier + 1 < n_tiers
                && self.rank.is_multiple_of(length(tier + 1))
                && reaches(self.below - block(tier + 1, last))
            {
                tier += 1;
            }
            *self = Self { rank: self.rank - length(tier), below: self.below - block(tier, last) };
        }
        loop {
            let (mut past, mut tier) = (self.below + block(0, self.rank), 0);
            if reaches(past) {
                return;
            }
            while tier + 1 < n_tiers && self.rank.is_multiple_of(length(tier + 1)) {
                let further = self.below + block(tier + 1, self.rank);
                if reaches(further) {
                    break;
                }
                (past, tier) = (further, tier + 1);
            }
            *self = Self { rank: self.rank + length(tier), below: past };
        }
    }
}
