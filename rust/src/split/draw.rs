//! Which features a node searches under `max_features`.

use crate::params::Params;
use crate::random::Random;

/// One node's draw of features. It runs over all of the table's features, so its outcome does not
/// depend on which constant ones a strategy has noticed and dropped.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub n_features: usize,
    pub max_features: usize,
    /// Whether features that are constant in the node do not count towards `max_features`.
    pub skips_constant: bool,
    pub random: Random,
    /// The one feature to search, in place of all.
    pub only: Option<u32>,
}

/// Buffers that make a draw's cost follow the features drawn, however many there are.
#[derive(Default)]
pub struct Deck {
    marks: Marks,
    slots: Vec<usize>,
    /// One more than each undrawn feature's position among those that may vary, or zero.
    slot_of: Vec<u32>,
}

#[derive(Default)]
struct Marks {
    is_drawn: Vec<bool>,
    drawn: Vec<usize>,
}

/// The features known to be constant in a node, those found nearest the root first.
#[derive(Default)]
pub struct Constants {
    found: Vec<u32>,
    is_constant: Vec<bool>,
}

impl Constants {
    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn has(&self, feature: u32) -> bool {
        self.is_constant.get(feature as usize) == Some(&true)
    }

    /// Forgets all but the first, on leaving the subtree that found the rest.
    #[inline]
    pub fn truncate(&mut self, n_kept: usize) {
        self.found.drain(n_kept..).for_each(|feature| self.is_constant[feature as usize] = false);
    }
}

impl Draw {
    /// The draw of the node whose stream is `random`.
    #[inline]
    pub fn new(params: &Params, n_features: usize, random: Random) -> Self {
        let max_features = params.max_features.unwrap_or(n_features);
        let skips_constant = params.draws_varying_features;
        Self { n_features, max_features, skips_constant, random, only: None }
    }

    /// Searches the drawn features. If they are all constant, it draws until one is not.
    ///
    /// `features` are those that may still vary, in order. `search` gets positions among
    /// them, also in order, and `varies` is asked about one position.
    #[inline]
    pub fn search<T>(
        self,
        features: &[u32],
        deck: &mut Deck,
        varies: impl Fn(usize) -> bool,
        mut search: impl FnMut(&[usize]) -> Option<T>,
    ) -> Option<T> {
        let n_eligible = if self.skips_constant { features.len() } else { self.n_features };
        if self.max_features < n_eligible {
            return self.search_some(features, deck, &varies, &mut search);
        }
        deck.slots.clear();
        match self.only {
            None => deck.slots.extend(0..features.len()),
            Some(feature) => deck.slots.push(features.binary_search(&feature).ok()?),
        }
        search(&deck.slots)
    }

    /// Gives `search` the features that [`Self::search`] would under `skips_constant`, one by one.
    /// It returns whether the feature varies, and one that does not joins the `constants`.
    #[inline]
    pub fn visit_varying(
        self,
        deck: &mut Deck,
        Constants { is_constant, found: constants }: &mut Constants,
        mut search: impl FnMut(u32) -> bool,
    ) {
        is_constant.resize(self.n_features, false);
        let mut n_unknown = self.n_features - constants.len();
        let (takes_all, mut n_wanted) = (n_unknown <= self.max_features, self.max_features);
        let (mut in_order, mut drawn) = (0.., self.shuffled(&mut deck.marks));
        while n_unknown.min(n_wanted) > 0 {
            let feature = if takes_all { in_order.next().unwrap_or(0) } else { drawn() };
            if !is_constant[feature] {
                n_unknown -= 1;
                if search(feature as u32) {
                    n_wanted -= 1;
                } else {
                    is_constant[feature] = true;
                    constants.push(feature as u32);
                }
            }
        }
    }

    /// The features that [`Self::visit_varying`] would find, given a bit for each that is `varying`.
    /// A feature whose `bit_of` is out of range is constant.
    #[inline(always)]
    pub fn pick(mut self, varying: u64, bit_of: impl Fn(usize) -> u32) -> u64 {
        if varying.count_ones() as usize <= self.max_features {
            return varying;
        }
        let (mut drawn, mut n_drawn) = (0, 0);
        while n_drawn < self.max_features {
            let bit = 1_u64.unbounded_shl(bit_of(self.random.below(self.n_features)));
            n_drawn += usize::from(bit & varying & !drawn != 0);
            drawn |= bit;
        }
        drawn & varying
    }

    /// Each call gives another feature, for as many calls as there are features.
    #[inline]
    fn shuffled(mut self, Marks { is_drawn, drawn }: &mut Marks) -> impl FnMut() -> usize {
        is_drawn.resize(self.n_features, false);
        drawn.drain(..).for_each(|feature| is_drawn[feature] = false);
        move || loop {
            let feature = self.random.below(self.n_features);
            if !std::mem::replace(&mut is_drawn[feature], true) {
                drawn.push(feature);
                return feature;
            }
        }
    }

    /// The positions of `features`, in the order that [`Self::shuffled`] gives them. A sparse node has
    /// few of the table's features, so a draw that misses must cost very little.
    fn shuffled_slots(
        mut self,
        features: &[u32],
        slot_of: &mut Vec<u32>,
    ) -> impl Iterator<Item = usize> {
        slot_of.clear();
        slot_of.resize(self.n_features, 0);
        features.iter().zip(1..).for_each(|(&feature, next)| slot_of[feature as usize] = next);
        let draws = std::iter::repeat_with(move || {
            std::mem::take(&mut slot_of[self.random.below(self.n_features)])
        });
        draws.filter_map(|next| (next as usize).checked_sub(1)).take(features.len())
    }

    fn search_some<T>(
        self,
        features: &[u32],
        Deck { marks, slots, slot_of }: &mut Deck,
        varies: &dyn Fn(usize) -> bool,
        search: &mut dyn FnMut(&[usize]) -> Option<T>,
    ) -> Option<T> {
        slots.clear();
        if self.skips_constant {
            slots.extend(
                self.shuffled_slots(features, slot_of)
                    .filter(|&slot| varies(slot))
                    .take(self.max_features),
            );
            slots.sort_unstable();
            return search(slots);
        }
        let mut drawn = self.shuffled(marks);
        let mut draw_one = || features.binary_search(&(drawn() as u32)).ok();
        slots.extend((0..self.max_features).filter_map(|_| draw_one()));
        slots.sort_unstable();
        let cut = search(slots);
        if cut.is_some() || slots.iter().copied().any(varies) || !(0..features.len()).any(varies) {
            return cut;
        }
        // The draws start again, and pass over those that were constant.
        let slot = self.shuffled_slots(features, slot_of).find(|&slot| varies(slot))?;
        search(&[slot])
    }
}
