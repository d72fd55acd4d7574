//! The best way to share a node's groups of levels between its two sides.

use super::orders::{MOST_EXHAUSTED, Order, Profiles};
use super::subset_gains::{Estimate, SubsetGains};
use super::{Limits, Moves, Shortlist, promising, scan};
use crate::criterion::{Cursor, LossShape};
use crate::random::Random;
use crate::tree::Side;

/// How often the heuristic for many levels sorts them again, along the line between the two
/// sides of its best subset so far.
const REFINEMENTS: usize = 3;
/// With up to this many classes or outputs, it also starts from the levels' order by each one.
const MOST_OWN_ORDERS: usize = 4;

/// Fewer groups have so few subsets that it is quickest to try them all.
const FEWEST_NARROWED: usize = 6;
/// More than rounding can move one of the [`SubsetGains`], as a share of it.
const SLACK: f64 = 2e-3;

/// At least two groups that together make up a cursor's node.
pub struct Parts<'a, K> {
    pub n_groups: usize,
    /// How many of them are levels.
    pub n_present: usize,
    pub take: &'a dyn Fn(usize, &mut K),
    pub limits: Limits,
}

pub struct Subset {
    pub merit: f64,
    /// Each group's side. The first is on the left.
    pub sides: Vec<Side>,
}

/// The search, with buffers that it reuses.
#[derive(Default)]
pub struct Subsets {
    profiles: Profiles,
    order: Order,
    gains: SubsetGains,
    shortlist: Shortlist<usize>,
}

impl Subsets {
    /// Prepares for the columns of the node that the cursor moves through.
    pub fn reset(&mut self, cursor: &impl Cursor) {
        self.shortlist.reset(cursor);
    }

    /// The best subset. It may be `None` if its merit could not be `enough`.
    pub fn best<K: Cursor>(
        &mut self,
        parts: &Parts<K>,
        cursor: &mut K,
        enough: f64,
    ) -> Option<Subset> {
        // Each cut then sets one group apart, so scoring them all costs no more than their profiles.
        if parts.n_groups <= 3 {
            return self.best_of_all(parts, cursor);
        }
        self.profiles.points.clear();
        self.profiles.weights.clear();
        let (mut bound, mut are_means, mut all_allowed) = (0.0, true, true);
        for group in 0..parts.n_groups {
            cursor.rewind();
            (parts.take)(group, cursor);
            // A subset gains at most what a leaf for each group would, and that is at most this sum.
            bound += cursor.gain();
            are_means &= cursor.push_profile(&mut self.profiles.points);
            if group == 0 {
                self.profiles.make_room(parts.n_groups);
            }
            all_allowed &= parts.limits.allow(cursor);
            self.profiles.weights.push(cursor.weights()[0]);
        }
        if bound < enough {
            return None;
        }
        let are_few = parts.n_present <= MOST_EXHAUSTED;
        let none_gains = bound < self.shortlist.tolerance();
        let is_on_a_line = self.profiles.n_dimensions() == 1;
        let narrows = are_few && parts.n_groups >= FEWEST_NARROWED;
        if narrows && none_gains {
            self.order = promising::most_even(&self.profiles.weights);
            let most_even = self.best_in_order(false, parts, cursor);
            return most_even.or_else(|| self.best_of_all(parts, cursor));
        } else if narrows && is_on_a_line && !are_means {
            return self.best_of_promising(parts, cursor, enough);
        } else if none_gains && !are_few {
            self.order.sort_by(&vec![0.0; parts.n_groups]);
        } else if is_on_a_line && !none_gains && (are_means || !are_few) {
            self.order.sort_by(&self.profiles.points);
        } else if are_few {
            return self.best_by_gains(parts, cursor, bound, enough);
        } else {
            return self.along_axes(parts, cursor);
        }
        let best = self.best_in_order(!none_gains, parts, cursor);
        let enough = enough.max(self.shortlist.safe_floor());
        // While no cut has a gain, the most even subset counts, and that follows no order.
        if are_few
            && (enough < 0.0 || (!all_allowed && refuses_any(&self.order, parts, cursor, enough)))
        {
            return self.best_by_gains(parts, cursor, bound, enough);
        }
        best
    }

    /// A random subset, if the limits allow it.
    pub fn drawn<K: Cursor>(
        &mut self,
        parts: &Parts<K>,
        cursor: &mut K,
        random: Random,
    ) -> Option<Subset> {
        self.order.draw(parts.n_groups, random);
        self.best_in_order(false, parts, cursor)
    }

    /// The heuristic for many levels. It starts from their order along their principal axis.
    fn along_axes<K: Cursor>(&mut self, parts: &Parts<K>, cursor: &mut K) -> Option<Subset> {
        let mut starts = vec![self.profiles.along_principal_axis()];
        if let n_dimensions @ ..=MOST_OWN_ORDERS = self.profiles.n_dimensions() {
            starts.extend((0..n_dimensions).map(|dimension| self.profiles.along_axis(dimension)));
        }
        let tolerance = self.shortlist.tolerance();
        let found = starts.iter().filter_map(|keys| self.refined(keys, parts, cursor));
        found.reduce(|best, other| if other.merit > best.merit + tolerance { other } else { best })
    }

    /// Sorts by `keys`, and then along the line between the best cut's sides while that helps.
    fn refined<K: Cursor>(
        &mut self,
        keys: &[f64],
        parts: &Parts<K>,
        cursor: &mut K,
    ) -> Option<Subset> {
        self.order.sort_by(keys);
        let mut best = self.best_in_order(true, parts, cursor)?;
        for _ in 0..REFINEMENTS {
            self.order.sort_by(&self.profiles.along_contrast(&best.sides));
            let to_beat = best.merit + self.shortlist.tolerance();
            match self.best_in_order(true, parts, cursor) {
                Some(better) if better.merit > to_beat => best = better,
                _ => break,
            }
        }
        Some(best)
    }

    /// For quantiles, the best subset in order is seldom beaten, so few others need trying.
    fn best_of_promising<K: Cursor>(
        &mut self,
        parts: &Parts<K>,
        cursor: &mut K,
        enough: f64,
    ) -> Option<Subset> {
        self.order.sort_by(&self.profiles.points);
        self.best_in_order(false, parts, cursor);
        let enough = enough.max(self.shortlist.safe_floor());
        let all = Order::exhaustive(parts.n_groups);
        // While no cut has a gain, evenness decides, which the floors do not bound.
        let floors = (enough > 0.0).then(|| cursor.loss_floors(parts.n_groups, parts.take));
        let few =
            floors.flatten().and_then(|floors| promising::could_gain(&floors, enough, all.len()));
        best_of(few.as_deref().unwrap_or(all), true, parts, cursor, &mut self.shortlist)
    }

    /// The best of all subsets. Where their gains are quick to find, it scores only the highest,
    /// and goes lower while the limits refuse those. `lone_gains` sums each group's gain alone.
    fn best_by_gains<K: Cursor>(
        &mut self,
        parts: &Parts<K>,
        cursor: &mut K,
        lone_gains: f64,
        enough: f64,
    ) -> Option<Subset> {
        if let Some(Estimate { peak, error, unit }) = self.estimate_gains(parts, cursor, lone_gains)
        {
            if (peak + error) * unit * (1.0 + SLACK) < enough {
                return None;
            }
            for floor in [1.0 - 2.0 * SLACK, 0.8, 0.5, 0.2].map(|share| share * (peak - error)) {
                let most = 1 << (parts.n_groups - 4);
                let Some(few) = self.gains.at_least(floor - error, parts.n_groups, most) else {
                    break;
                };
                let best = best_of(&few, true, parts, cursor, &mut self.shortlist);
                if enough.max(self.shortlist.safe_floor()) > floor * unit * (1.0 + SLACK) {
                    return best;
                }
            }
        }
        self.best_of_all(parts, cursor)
    }

    /// Finds about what each subset gains, if the criterion allows. It may replace the profiles.
    fn estimate_gains<K: Cursor>(
        &mut self,
        parts: &Parts<K>,
        cursor: &mut K,
        lone_gains: f64,
    ) -> Option<Estimate> {
        if parts.n_groups < FEWEST_NARROWED {
            return None;
        }
        let mut shape = LossShape::Squares;
        if !cursor.has_squared_loss() {
            self.profiles.points.clear();
            for group in 0..parts.n_groups {
                cursor.rewind();
                (parts.take)(group, cursor);
                shape = cursor.push_point(&mut self.profiles.points)?;
            }
        }
        match shape {
            LossShape::Squares => self.gains.of_squares(&self.profiles, lone_gains),
            LossShape::Entropy => self.gains.of_entropy(&self.profiles),
        }
    }

    fn best_of_all<K: Cursor>(&mut self, parts: &Parts<K>, cursor: &mut K) -> Option<Subset> {
        best_of(Order::exhaustive(parts.n_groups), true, parts, cursor, &mut self.shortlist)
    }

    fn best_in_order<K: Cursor>(
        &mut self,
        keeps_ties: bool,
        parts: &Parts<K>,
        cursor: &mut K,
    ) -> Option<Subset> {
        best_of(std::slice::from_ref(&self.order), keeps_ties, parts, cursor, &mut self.shortlist)
    }
}

/// Of tied subsets, the winner sends right the first group on which they differ.
fn best_of<K: Cursor>(
    orders: &[Order],
    keeps_ties: bool,
    parts: &Parts<K>,
    cursor: &mut K,
    shortlist: &mut Shortlist<usize>,
) -> Option<Subset> {
    shortlist.clear::<K>();
    for (slot, order) in orders.iter().enumerate() {
        scan(slot, &Prefixes { order, parts, keeps_ties }, &parts.limits, cursor, shortlist);
    }
    let subsets = shortlist.finalists().filter_map(|found| {
        Some(Subset {
            merit: found.merit,
            sides: orders[found.slot].sides(found.place?, parts.n_groups),
        })
    });
    subsets.max_by(|a, b| a.sides.cmp(&b.sides))
}

/// Whether the limits refuse a cut that gains `enough`. The best subset that they allow
/// may then be out of order.
fn refuses_any<K: Cursor>(order: &Order, parts: &Parts<K>, cursor: &mut K, enough: f64) -> bool {
    let mut is_refused = false;
    cursor.rewind();
    Prefixes { order, parts, keeps_ties: false }.take_present(None, cursor, |cursor, _| {
        is_refused |= !parts.limits.allow(cursor) && cursor.gain() >= enough;
    });
    is_refused
}

struct Prefixes<'a, K> {
    order: &'a Order,
    parts: &'a Parts<'a, K>,
    keeps_ties: bool,
}

impl<K> Moves<K> for Prefixes<'_, K> {
    /// How many groups have been taken.
    type Place = usize;

    fn keeps_ties(&self) -> bool {
        self.keeps_ties
    }

    /// Missing rows are a group like any other.
    fn has_missing(&self) -> bool {
        false
    }

    fn take_missing(&self, _: &mut K) {}

    #[inline]
    fn take_present(&self, _: Option<Side>, cursor: &mut K, mut at_cut: impl FnMut(&mut K, usize)) {
        for (n_taken, &group) in (1..self.parts.n_groups).zip(&self.order.groups) {
            (self.parts.take)(group as usize, cursor);
            if n_taken >= self.order.first_cut {
                at_cut(cursor, n_taken);
            }
        }
    }
}
