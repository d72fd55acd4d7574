//! Which features a node searches under `max_features`.

use std::iter::repeat_with;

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
    drawn: FeatureSet,
    slots: Vec<usize>,
    /// The features that were last drawn from, which many nodes have in common.
    indexed: Vec<u32>,
    /// For each of the table's features: one more than its position among those, or zero.
    slot_of: Vec<u32>,
    /// The positions that a draw has taken out of that table, and must put back.
    taken: Vec<usize>,
}

/// Some features, which can be forgotten latest first.
#[derive(Default)]
pub struct FeatureSet {
    listed: Vec<u32>,
    is_listed: Vec<bool>,
}

impl FeatureSet {
    pub fn count(&self) -> usize {
        self.listed.len()
    }

    #[inline]
    pub fn has(&self, feature: u32) -> bool {
        self.is_listed.get(feature as usize) == Some(&true)
    }

    /// Returns whether it is new.
    #[inline]
    pub fn add(&mut self, feature: u32) -> bool {
        if self.is_listed.len() <= feature as usize {
            self.is_listed.resize(feature as usize + 1, false);
        }
        let is_new = !std::mem::replace(&mut self.is_listed[feature as usize], true);
        if is_new {
            self.listed.push(feature);
        }
        is_new
    }

    #[inline]
    pub fn truncate(&mut self, n_kept: usize) {
        self.listed.drain(n_kept..).for_each(|feature| self.is_listed[feature as usize] = false);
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

    /// Gives `search` the features that [`Self::search`] would, one by one. It returns whether the
    /// feature varies, and one that does not joins the `constants`.
    #[inline]
    pub fn visit(
        self,
        deck: &mut Deck,
        constants: &mut FeatureSet,
        mut search: impl FnMut(u32) -> bool,
    ) {
        let mut n_unknown = self.n_features - constants.count();
        let n_eligible = if self.skips_constant { n_unknown } else { self.n_features };
        let (takes_all, mut n_counted, mut any_varies) =
            (n_eligible <= self.max_features, 0, false);
        let (mut in_order, mut shuffled) = (0.., self.features(&mut deck.drawn));
        while n_unknown > 0 && !(n_counted >= self.max_features && any_varies) {
            let feature = if takes_all { in_order.next().unwrap_or(0) } else { shuffled() };
            let mut varies = false;
            if !constants.has(feature) {
                n_unknown -= 1;
                varies = search(feature);
                if !varies {
                    constants.add(feature);
                }
            }
            any_varies |= varies;
            n_counted += usize::from(varies | !self.skips_constant);
        }
    }

    /// Whether constant features have no bearing on the draw, as [`Self::pick`] needs.
    #[inline]
    pub fn can_pick(self) -> bool {
        self.skips_constant || self.max_features >= self.n_features
    }

    /// The features that [`Self::visit`] would find, given a bit for each that is `varying`.
    /// A feature whose `bit_of` is out of range is constant.
    #[inline(always)]
    pub fn pick(self, varying: u64, bit_of: impl Fn(usize) -> u32) -> u64 {
        if varying.count_ones() as usize <= self.max_features {
            return varying;
        }
        let mut drawn = 0;
        let mut complete = self.shuffled(|feature| {
            drawn |= 1_u64.unbounded_shl(bit_of(feature)) & varying;
            (drawn.count_ones() as usize == self.max_features).then_some(drawn)
        });
        complete()
    }

    /// The node's order of features, which every draw follows. Each call offers features to
    /// `take` until it takes one. They come at random, so it must pass over any that it has had.
    #[inline(always)]
    fn shuffled<T>(mut self, mut take: impl FnMut(usize) -> Option<T>) -> impl FnMut() -> T {
        #[inline(always)]
        move || loop {
            if let Some(taken) = take(self.random.below(self.n_features)) {
                return taken;
            }
        }
    }

    /// Each call gives another feature, for as many calls as there are features.
    #[inline(always)]
    fn features(self, drawn: &mut FeatureSet) -> impl FnMut() -> u32 {
        drawn.truncate(0);
        self.shuffled(|feature| drawn.add(feature as u32).then_some(feature as u32))
    }

    /// Adds to the deck's slots the first `n_wanted` of the shuffled `features` that vary. A sparse
    /// node has few of the table's features, so a draw that misses must cost very little.
    fn add_varying(
        self,
        features: &[u32],
        n_wanted: usize,
        deck: &mut Deck,
        varies: &dyn Fn(usize) -> bool,
    ) {
        let Deck { slots, indexed, slot_of, taken, .. } = deck;
        slot_of.resize(slot_of.len().max(self.n_features), 0);
        let slot_of = slot_of.as_mut_slice();
        if indexed != features {
            indexed.iter().for_each(|&feature| slot_of[feature as usize] = 0);
            features.clone_into(indexed);
            features.iter().zip(1..).for_each(|(&feature, next)| slot_of[feature as usize] = next);
        }
        let take = |feature: usize| (std::mem::take(&mut slot_of[feature]) as usize).checked_sub(1);
        let shuffled = repeat_with(self.shuffled(take)).take(features.len());
        let shuffled = shuffled.inspect(|&slot| taken.push(slot));
        slots.extend(shuffled.filter(|&slot| varies(slot)).take(n_wanted));
        taken.drain(..).for_each(|slot| slot_of[features[slot] as usize] = slot as u32 + 1);
    }

    fn search_some<T>(
        self,
        features: &[u32],
        deck: &mut Deck,
        varies: &dyn Fn(usize) -> bool,
        search: &mut dyn FnMut(&[usize]) -> Option<T>,
    ) -> Option<T> {
        deck.slots.clear();
        if self.skips_constant {
            self.add_varying(features, self.max_features, deck, varies);
        } else {
            let drawn = repeat_with(self.features(&mut deck.drawn)).take(self.max_features);
            deck.slots.extend(drawn.filter_map(|feature| features.binary_search(&feature).ok()));
        }
        deck.slots.sort_unstable();
        let cut = search(&deck.slots);
        let is_settled =
            cut.is_some() || self.skips_constant || deck.slots.iter().copied().any(varies);
        if is_settled || !(0..features.len()).any(varies) {
            return cut;
        }
        // The draws start again, and pass over those that were constant.
        deck.slots.clear();
        self.add_varying(features, 1, deck, varies);
        search(&deck.slots)
    }
}
