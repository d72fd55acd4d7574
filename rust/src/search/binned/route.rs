//! Routing a page's rows by their codes, and by their values only where a code cannot tell.

use super::bin_set::BinSet;
use super::pages::PageView;
use crate::data::{Encoding, Field, Table};
use crate::search::members::pick;
use crate::tree::{Question, Rule, Side};

pub struct Router<'a> {
    table: Table<'a>,
    rule: &'a Rule,
    field: Field,
    right: BinSet,
    /// The codes whose rows must be looked up.
    unsure: BinSet,
}

impl<'a> Router<'a> {
    /// `column` is that of the rule's feature.
    pub fn new(table: Table<'a>, rule: &'a Rule, encoding: &Encoding, column: usize) -> Self {
        let encoded = &encoding.columns[column];
        let unplaced = rule.unplaced_side();
        let cut_code = match rule.question {
            Question::AtMost(threshold) => Some(encoded.bins.code(threshold)),
            Question::Among(_) => None,
        };
        let mut sides = [Some(Side::Right); 256];
        for (code, side) in sides.iter_mut().enumerate().take(encoded.bins.missing_code()) {
            *side = match (cut_code, encoded.contents.single_value(code)) {
                (_, Some(value)) => rule.question.side(value).or(unplaced),
                (Some(cut_code), None) if code != cut_code => Some(Side::right_if(code > cut_code)),
                _ if encoded.is_by_level => unplaced,
                _ => None,
            };
        }
        sides[encoded.bins.missing_code()] = unplaced;
        let with = |side| (0..sides.len()).filter(|&code| sides[code] == side).collect();
        Self {
            table,
            rule,
            field: encoded.field,
            right: with(Some(Side::Right)),
            unsure: with(None),
        }
    }

    /// Replaces `sides` with the side that each of the page's rows goes to.
    pub fn route<T>(&self, page: &PageView<T>, sides: &mut Vec<Side>) {
        page.mark(self.field, self.right, sides);
        if self.unsure != BinSet::EMPTY {
            let (positions, mut rows, mut found) = (&mut Vec::new(), Vec::new(), Vec::new());
            page.select(self.field, self.unsure, positions);
            pick(&mut rows, page.rows, positions);
            self.rule.route(&self.table, &rows, &mut found);
            positions
                .iter()
                .zip(found)
                .for_each(|(&position, side)| sides[position as usize] = side);
        }
    }
}
