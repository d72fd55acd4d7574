//! The levels on each side of a categorical split.

use serde::{Deserialize, Serialize};

use super::Side;

/// A lookup table may be this many times longer than the list that it speeds up.
const SPARSEST_TABLE: usize = 32;

/// A level is a column's value: a whole number from zero.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    listed: Box<[(u32, Side)]>,
    /// Empty where a node met few of very many levels, so that memory follows the rows.
    by_level: Box<[Option<Side>]>,
}

impl Levels {
    /// The levels come in increasing order.
    pub fn new(listed: impl IntoIterator<Item = (u32, Side)>) -> Self {
        let listed: Box<[(u32, Side)]> = listed.into_iter().collect();
        let span = listed.iter().map(|&(level, _)| level as usize + 1).max().unwrap_or(0);
        let mut by_level = Vec::new();
        if span <= SPARSEST_TABLE * (listed.len() + 4) {
            by_level.resize(span, None);
            listed.iter().for_each(|&(level, side)| by_level[level as usize] = Some(side));
        }
        Self { listed, by_level: by_level.into() }
    }

    pub fn listed(&self) -> &[(u32, Side)] {
        &self.listed
    }

    /// Each level's side, up to the last that has one. Empty if that would be too long.
    pub fn by_level(&self) -> &[Option<Side>] {
        &self.by_level
    }

    #[inline]
    pub fn side(&self, value: f64) -> Option<Side> {
        let level = if value >= 0.0 { value as u32 } else { return None };
        if self.by_level.is_empty() {
            let position = self.listed.binary_search_by_key(&level, |entry| entry.0).ok()?;
            return Some(self.listed[position].1);
        }
        *self.by_level.get(level as usize)?
    }
}
