//! Splits whose feature, or whole question, is given rather than searched for.

use super::{Context, Found, Members, NodeRows, Query, Rows, Scratch, Searchable};
use crate::criterion::Cursor;
use crate::error::{Error, Result, require};
use crate::params::{GAIN_TOLERANCE, Params, Splitter};
use crate::split::{Cut, Draw, Gap, LevelHistogram, Limits, sweeps, without_missing};
use crate::tree::{Question, Rule, Side};

impl<C: Searchable> NodeRows<C> {
    /// The best cut of one feature, or of all, whatever the parameters leave to chance.
    pub fn best_split_of(
        &mut self,
        only: Option<u32>,
        query: &Query<C>,
        scratch: &mut Scratch<C>,
    ) -> Option<Found> {
        if self.summary.is_pure {
            return None;
        }
        let params = &Params { splitter: Splitter::Best, ..query.context.params.clone() };
        let context = &Context { params, ..*query.context };
        let draw = Draw { only, max_features: query.draw.n_features, ..query.draw };
        self.search(&Query { context, draw, ..*query }, scratch)
    }

    /// What a search would have found had it chosen this question, which no limit can forbid.
    /// The rows have not been prepared for a search of every column.
    pub fn score(
        &self,
        query: &Query<C>,
        feature: u32,
        question: &Question,
        missing: Option<Side>,
    ) -> Result<Found> {
        let Rows::OnDemand(on_demand) = &self.rows else { unreachable!("the rows are unprepared") };
        let (context, node) = (query.context, &self.summary);
        let (table, Members { rows, targets }) = (&context.table, &on_demand.members);
        let mut answers = Vec::new();
        table.map_column(feature as usize, rows, &mut answers, |value| question.side(value));
        let skips_missing = context.limits.skips_missing;
        let options = missing_sides(&answers, missing, skips_missing)?;

        let mut cut = Cut::new(0.0, feature, Gap::ABOVE_ALL, options[0]);
        let mut credible_rows = query.lineage.credible_rows.of(feature);
        let (mut node_loss, mut exponent) = (0.0, 0);
        if !node.is_pure {
            let mut samples = Vec::new();
            let cursor = &mut context.criterion.measure(node, targets, &mut samples);
            (node_loss, exponent) = (cursor.node_loss(), cursor.exponent());
            (cut.merit, cut.missing) =
                best_option(&options, &context.limits, cursor, &samples, &answers)?;
            if let Some(column) = context.level_column(feature).filter(|it| it.needs_evidence()) {
                let mut by_level = LevelHistogram::<C::Groups>::default();
                by_level.credible_rows = credible_rows;
                let (targets, samples) = (targets.iter().copied(), samples.into_iter());
                let source = (table, feature, column);
                by_level.of_rows(source, (context.criterion, node), [&**rows], targets, samples);
                credible_rows = by_level.credible_rows;
            }
        }
        let rule = Rule::new(feature, question.clone(), cut.missing.unwrap_or(Side::Right));
        let float32_misplaced = match rule.question {
            Question::AtMost(_) => rule.count_float32_misplaced(table, rows),
            Question::Among(_) => 0,
        };
        Ok(Found { cut, rule, float32_misplaced, credible_rows, node_loss, exponent })
    }
}

/// Where the rows without an answer may go, so that neither side is empty. `None` leaves them
/// out, as when there are none or surrogates will place them.
fn missing_sides(
    answers: &[Option<Side>],
    given: Option<Side>,
    skips_missing: bool,
) -> Result<Vec<Option<Side>>> {
    let mut options = match given {
        _ if skips_missing => vec![None],
        Some(_) => vec![given],
        None => sweeps(answers.contains(&None)).to_vec(),
    };
    let is_reached = |side, missing| answers.iter().any(|answer| answer.or(missing) == Some(side));
    options.retain(|&missing| is_reached(Side::Left, missing) && is_reached(Side::Right, missing));
    let empty = if is_reached(Side::Left, given) { "right" } else { "left" };
    require!(!options.is_empty(), "that would leave the {empty} side empty");
    Ok(options)
}

/// The greatest gain among the `options` of [`missing_sides`], and the first that ties for it.
fn best_option<K: Cursor>(
    options: &[Option<Side>],
    limits: &Limits,
    cursor: &mut K,
    samples: &[K::Sample],
    answers: &[Option<Side>],
) -> Result<(f64, Option<Side>)> {
    let take = |wanted: Option<Side>, missing: Option<Side>, cursor: &mut K| {
        let rows = samples.iter().zip(answers).filter(|(_, answer)| answer.or(missing) == wanted);
        rows.for_each(|(&sample, _)| cursor.take_row(sample));
    };
    let (tolerance, mut present) = (cursor.node_loss() * GAIN_TOLERANCE, None);
    if options == [None] && answers.contains(&None) {
        present = without_missing(cursor, |cursor| take(None, None, cursor));
    }
    let cursor = present.as_mut().unwrap_or(cursor);
    let gains = options.iter().filter_map(|&missing| {
        cursor.rewind();
        take(Some(Side::Left), missing, cursor);
        let gain = limits.allow_values(cursor).then(|| cursor.gain())?;
        Some((if gain < tolerance { 0.0 } else { gain }, missing))
    });
    gains.reduce(|best, next| if next.0 >= best.0 + tolerance { next } else { best }).ok_or_else(
        || {
            Error::Invalid(
                "y would be zero on all of one side, which Poisson forbids without shrinkage"
                    .into(),
            )
        },
    )
}
