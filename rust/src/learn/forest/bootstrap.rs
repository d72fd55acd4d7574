//! Each tree's seed, and the rows that it draws. Both can be made again, so no sample is stored.

use crate::data::Table;
use crate::error::{Result, require};
use crate::learn::{MAX_ROWS, require_rows};
use crate::random::Random;
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;

/// The seeds of a forest's trees, in order. They have 32 bits, as a `random_state` does.
pub fn tree_seeds(forest_seed: u64) -> impl Iterator<Item = u32> {
    let mut random = Random::new(forest_seed);
    std::iter::repeat_with(move || random.below(u32::MAX as usize) as u32)
}

/// Draws rows with replacement.
pub struct Bootstrap {
    n_rows: usize,
    n_draws: usize,
    /// `None` if every row is as likely as any other.
    chances: Option<Chances>,
}

impl Bootstrap {
    /// A row's chance at each draw is its share of the `weights`.
    pub fn new(n_rows: usize, n_draws: usize, weights: Option<&[f64]>) -> Result<Self> {
        require_rows(n_rows)?;
        require!(
            (1..=MAX_ROWS).contains(&n_draws),
            "max_samples asks for {n_draws} rows in each sample, but may ask for 1 to {MAX_ROWS}"
        );
        require!(
            weights.is_none_or(|weights| weights.len() == n_rows),
            "each of the {n_rows} rows needs a weight"
        );
        Ok(Self { n_rows, n_draws, chances: weights.map(Chances::new).transpose()? })
    }

    pub fn n_draws(&self) -> usize {
        self.n_draws
    }

    /// Checks that the draws are rows of this table.
    pub fn check_rows(&self, table: &Table) -> Result<()> {
        let (found, fitted) = (table.n_rows(), self.n_rows);
        require!(found == fitted, "X has {found} rows, but the samples were drawn from {fitted}");
        Ok(())
    }

    /// The rows of the tree with this seed, in the order that they are drawn.
    pub fn draws(&self, seed: u32) -> impl Iterator<Item = usize> {
        let mut random = Random::new(seed.into()).for_sample();
        (0..self.n_draws).map(move |draw| {
            checkpoint_at(draw);
            match &self.chances {
                None => random.below(self.n_rows),
                Some(chances) => chances.row_at(random.fraction()),
            }
        })
    }

    /// How often that tree draws each row. The result is written to `counts`.
    pub fn count<'c>(&self, seed: u32, counts: &'c mut Vec<u32>) -> &'c [u32] {
        counts.clear();
        counts.resize(self.n_rows, 0);
        self.draws(seed).for_each(|row| counts[row] += 1);
        counts
    }

    /// The same in a new list.
    pub fn counts(&self, seed: u32) -> Vec<u32> {
        memory::ensure(self.n_rows * 4 * size_of::<u32>(), "a tree's sample");
        let mut counts = Vec::new();
        self.count(seed, &mut counts);
        counts
    }
}

/// The interval from 0 to 1, divided among the rows by their weights.
struct Chances {
    /// Where each row's part ends. The last is exactly 1.
    ends: Vec<f64>,
    /// The row at the start of each of some equal slices, so that a search covers only one slice.
    /// They number a power of two, which makes finding the slice exact.
    guide: Vec<u32>,
}

impl Chances {
    fn new(weights: &[f64]) -> Result<Self> {
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        require!(
            weights.iter().all(|weight| (0.0..=f64::MAX).contains(weight)),
            "sample_weight must be finite and not negative"
        );
        require_rows(usize::from(heaviest > 0.0))?;
        memory::check(weights.len() * 16, "the chances of drawing each row")?;
        let mut total = 0.0;
        let running_total = |weight: &f64| {
            total += weight / heaviest;
            total
        };
        let mut ends: Vec<f64> = weights.iter().map(running_total).collect();
        ends.iter_mut().for_each(|end| *end /= total);

        let (n_slices, mut row) = (weights.len().next_power_of_two(), 0);
        let first_row = |slice: usize| {
            let start = slice as f64 / n_slices as f64;
            row += ends[row..].iter().take_while(|&&end| end <= start).count();
            row as u32
        };
        let guide = (0..=n_slices).map(first_row).collect();
        Ok(Self { ends, guide })
    }

    /// The row whose part holds this point, which is below 1.
    fn row_at(&self, point: f64) -> usize {
        let slice = (point * (self.guide.len() - 1) as f64) as usize;
        let (first, last) = (self.guide[slice] as usize, self.guide[slice + 1] as usize);
        first + self.ends[first..last].partition_point(|&end| end <= point)
    }
}
