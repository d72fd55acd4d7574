//! The levels on each side of a categorical split.

use serde::{Deserialize, Serialize};

use super::Side;

/// A lookup table may be this many times longer than the list that it speeds up.
const SPARSEST_TABLE: usize = 32;

/// A level is a column's value: a whole number from zero. A label that the column does not
/// know is negative, and a missing one is NaN.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    listed: Box<[(u32, Side)]>,
    others: Option<Side>,
    /// A lookup table by level. It is empty if a few of very many levels are listed, since a
    /// table at every such node would take far more memory than the data.
    by_level: Box<[Option<Side>]>,
}

impl Levels {
    /// The levels come in increasing order. `others` is the side of every label that is not
    /// listed, if the node pooled any.
    pub fn new(listed: impl IntoIterator<Item = (u32, Side)>, others: Option<Side>) -> Self {
        let listed: Box<[(u32, Side)]> = listed.into_iter().collect();
        let span = listed.iter().map(|&(level, _)| level as usize + 1).max().unwrap_or(0);
        let mut by_level = Vec::new();
        if span <= SPARSEST_TABLE * (listed.len() + 4) {
            by_level.resize(span, others);
            listed.iter().for_each(|&(level, side)| by_level[level as usize] = Some(side));
        }
        Self { listed, others, by_level: by_level.into() }
    }

    pub fn listed(&self) -> &[(u32, Side)] {
        &self.listed
    }

    /// The side of pooled and unseen labels. With `None`, they go as missing values do.
    pub fn others(&self) -> Option<Side> {
        self.others
    }

    /// Each level's side, up to the last that is listed, unless that would be too long.
    pub fn by_level(&self) -> Option<&[Option<Side>]> {
        (self.by_level.len() >= self.listed.len()).then_some(&self.by_level)
    }

    #[inline]
    pub fn side(&self, value: f64) -> Option<Side> {
        if value.is_nan() || value < 0.0 {
            return self.others.filter(|_| !value.is_nan());
        }
        match self.by_level() {
            Some(sides) => sides.get(value as usize).copied().unwrap_or(self.others),
            None => {
                let found = self.listed.binary_search_by_key(&(value as u32), |entry| entry.0);
                found.map_or(self.others, |position| Some(self.listed[position].1))
            }
        }
    }
}
