//! A tree with levels or surrogates, in which every question is a look-up in a table of answers.

use std::hint::select_unpredictable;

use super::walk::{Steps, mean_depth, walk};
use crate::data::{Float, Matrix};
use crate::runtime::memory;
use crate::runtime::simd::nearest_integer;
use crate::tree::{Question, Rule, Side, Tree};

/// `None` leaves the row to the node's rule, and so to its surrogates.
type Answer = Option<Side>;

/// The answers that every question has: for missing, up to its threshold, and beyond it.
const FEWEST_ANSWERS: usize = 3;
/// The threshold that sets unknown labels, which are negative, apart from the levels.
const FIRST_LEVEL: f64 = -0.5;

/// A node's answers are for a missing value, for a value up to the threshold, and then for each
/// of the first `last` whole numbers from zero. A greater value takes the nearest of those.
struct TabledNode {
    threshold: f64,
    first_answer: usize,
    last: f32,
    feature: u32,
    children: [u32; 2],
}

pub struct Tabled {
    steps: Vec<TabledNode>,
    answers: Vec<Answer>,
    mean_depth: usize,
}

impl Tabled {
    /// Longer tables are left to the rule, so that `last` is exact.
    const MOST_LEVELS: usize = 1 << f32::MANTISSA_DIGITS;

    pub fn new(tree: &Tree) -> Self {
        let n_answers = |rule| FEWEST_ANSWERS + Self::levels(rule).map_or(0, <[_]>::len);
        let n_answers: usize =
            tree.nodes().iter().filter_map(|node| node.rule()).map(n_answers).sum();
        memory::ensure(tree.nodes().len() * size_of::<TabledNode>() + n_answers, "prediction");
        // Leaves share the first answers.
        let mut answers = Vec::with_capacity(FEWEST_ANSWERS + n_answers);
        answers.extend([Some(Side::Left); FEWEST_ANSWERS]);
        let steps = tree.nodes().iter().enumerate().map(|(id, node)| {
            let Some(rule) = node.rule() else {
                return TabledNode {
                    threshold: 0.0,
                    first_answer: 0,
                    last: 1.0,
                    feature: 0,
                    children: [id as u32; 2],
                };
            };
            let (first_answer, threshold) = (answers.len(), Self::push_answers(rule, &mut answers));
            let (last, children) =
                (answers.len() - first_answer - 2, tree.children(id).map(|id| id as u32));
            TabledNode {
                threshold,
                first_answer,
                last: last as f32,
                feature: rule.feature,
                children,
            }
        });
        Self { steps: steps.collect(), answers, mean_depth: mean_depth(tree) }
    }

    fn levels(rule: &Rule) -> Option<&[Option<Side>]> {
        let Question::Among(levels) = &rule.question else { return None };
        levels.by_level().filter(|sides| sides.len() < Self::MOST_LEVELS)
    }

    /// Returns the step's threshold.
    fn push_answers(rule: &Rule, answers: &mut Vec<Answer>) -> f64 {
        let unplaced = rule.unplaced_side();
        answers.push(unplaced);
        let others = match &rule.question {
            Question::AtMost(threshold) => {
                answers.extend([Some(Side::Left), Some(Side::Right)]);
                return *threshold;
            }
            Question::Among(levels) => levels.others().or(unplaced),
        };
        answers.push(others);
        match Self::levels(rule) {
            None => answers.push(None),
            Some(sides) => {
                answers.extend(sides.iter().map(|side| side.or(unplaced)).chain([others]))
            }
        }
        FIRST_LEVEL
    }

    /// The matrix holds levels as whole numbers from zero, and unknown labels as -1.
    pub fn walk<T: Float>(
        &self,
        tree: &Tree,
        matrix: &Matrix<T>,
        first_row: usize,
        leaves: &mut [u32],
    ) {
        walk(
            View { tree, steps: &self.steps, answers: &self.answers },
            self.mean_depth,
            matrix,
            first_row,
            leaves,
        );
    }
}

#[derive(Clone, Copy)]
struct View<'a> {
    tree: &'a Tree,
    steps: &'a [TabledNode],
    answers: &'a [Answer],
}

impl View<'_> {
    #[inline(never)]
    fn ask_rule(self, place: u32, value_of: impl Fn(usize) -> f64) -> Side {
        self.tree.nodes()[place as usize].rule().map_or(Side::Left, |rule| rule.side(value_of))
    }
}

impl<T: Float> Steps<T> for View<'_> {
    #[inline(always)]
    fn next(self, place: u32, value_of: impl Fn(usize) -> T) -> u32 {
        let step = &self.steps[place as usize];
        let value: f64 = value_of(step.feature as usize).into();
        let (last, above) = (f64::from(step.last), if value > 0.0 { value + 1.0 } else { 1.0 });
        let whole = nearest_integer(if above < last { above } else { last }) as usize;
        let slot =
            usize::from(!value.is_nan()) + select_unpredictable(value > step.threshold, whole, 0);
        let side = self.answers[step.first_answer + slot]
            .unwrap_or_else(|| self.ask_rule(place, |feature| value_of(feature).into()));
        step.children[side as usize]
    }

    #[inline(always)]
    fn is_leaf(self, place: u32) -> bool {
        self.steps[place as usize].children[0] == place
    }

    #[inline(always)]
    fn id(self, place: u32) -> u32 {
        place
    }
}
