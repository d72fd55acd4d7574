//! Narrowing the subsets of a few groups down to those that could be the best.

use super::orders::Order;
use crate::criterion::{LossFloors, least};
use crate::params::GAIN_TOLERANCE;

/// A set of groups, as one bit for each.
type Mask = u32;

/// Each subset that could gain `enough`, as an order with one cut, or `None` if there are more
/// than `most`. It is a branch and bound, which puts one group after another on either side.
pub fn could_gain(floors: &[LossFloors], enough: f64, most: usize) -> Option<Vec<Order>> {
    // The groups that care most about their side go first, since they rule the most out.
    let mut groups: Vec<_> = floors.iter().enumerate().collect();
    let care = |floors: &LossFloors| -least(floors.map(|floor| -floor)) - least(*floors);
    groups.sort_by_cached_key(|(_, floors)| std::cmp::Reverse(care(floors).to_bits()));
    let mut search = Search { groups: &groups, masks: Vec::new(), most };
    let (&(first, &left), none) = (&groups[0], [0.0; _]);
    let unplaced: f64 = groups[1..].iter().map(|(_, floors)| least(**floors)).sum();
    search.place(1, 1 << first, [(&left, least(left)), (&none, 0.0)], -enough - unplaced);
    let masks = search.masks.into_iter();
    (masks.len() <= most).then(|| masks.map(|mask| Order::of_subset(mask, floors.len())).collect())
}

struct Search<'a> {
    groups: &'a [(usize, &'a LossFloors)],
    masks: Vec<Mask>,
    most: usize,
}

impl Search<'_> {
    /// Each of the `sides` has the summed floors of its groups so far, and the least of those.
    /// The two least may add up to `allowed`, if each group still to be placed has its own least.
    fn place(&mut self, n_placed: usize, left: Mask, sides: [(&LossFloors, f64); 2], allowed: f64) {
        if sides[0].1 + sides[1].1 > allowed || self.masks.len() > self.most {
            return;
        }
        let Some(&(group, floors)) = self.groups.get(n_placed) else {
            return self.masks.extend(Some(left).filter(|&left| left != (1 << n_placed) - 1));
        };
        let allowed = allowed + least(*floors);
        for (side, left) in [left | 1 << group, left].into_iter().enumerate() {
            let (joined, mut sides) =
                (std::array::from_fn(|at| sides[side].0[at] + floors[at]), sides);
            sides[side] = (&joined, least(joined));
            self.place(n_placed + 1, left, sides, allowed);
        }
    }
}

/// The subset that shares these `weights` most evenly. Of tied ones, it sends right the first
/// group on which they differ.
pub fn most_even(weights: &[f64]) -> Order {
    // The weight of each subset without the first group, which stays on the left. The second
    // group has the highest bit of the index, so the last of any tied subsets is the one wanted.
    let mut on_right = vec![0.0];
    for weight in weights[1..].iter().rev() {
        (0..on_right.len()).for_each(|index| on_right.push(on_right[index] + weight));
    }
    let total: f64 = weights.iter().sum();
    let evenness = |&right: &f64| right.min(total - right) / total;
    let floor = on_right.iter().map(evenness).fold(0.0, f64::max) - GAIN_TOLERANCE;
    let index = on_right.iter().rposition(|right| evenness(right) > floor).unwrap_or(1);
    Order::of_subset(
        (index as Mask).reverse_bits() >> (Mask::BITS as usize - weights.len()),
        weights.len(),
    )
}
