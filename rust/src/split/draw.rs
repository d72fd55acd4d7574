//! Which features a node searches under `max_features`.

use super::Cut;
use crate::random::Random;

/// One node's lottery. It runs over all of the table's features, so its outcome does not
/// depend on which constant ones a strategy has noticed and dropped.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub n_features: usize,
    pub max_features: usize,
    pub random: Random,
}

impl Draw {
    /// Searches the drawn features, then one more at a time until there is a cut.
    ///
    /// `features` are those that may still vary, in order; `search` gets positions among
    /// them, also in order, in the buffer `slots`.
    #[inline]
    pub fn search(
        mut self,
        features: &[u32],
        slots: &mut Vec<usize>,
        mut search: impl FnMut(&[usize]) -> Option<Cut>,
    ) -> Option<Cut> {
        let is_everything = self.max_features >= self.n_features;
        let mut deck: Vec<u32> =
            if is_everything { Vec::new() } else { (0..self.n_features as u32).collect() };
        let mut hand = self.max_features;
        loop {
            slots.clear();
            if is_everything {
                slots.extend(0..features.len());
            } else {
                let cards = (0..hand).map(|_| deck.swap_remove(self.random.below(deck.len())));
                slots.extend(cards.filter_map(|feature| features.binary_search(&feature).ok()));
                slots.sort_unstable();
            }
            let cut = if slots.is_empty() { None } else { search(slots) };
            if cut.is_some() || deck.is_empty() {
                return cut;
            }
            hand = 1;
        }
    }
}
