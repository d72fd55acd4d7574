//! Trees as they are stored, end to end in a few flat arrays: the form of pickles and binary files.

use std::borrow::Cow;
use std::sync::Arc;

use super::figures::PackedFigures;
use super::numbers::{Reader, write, write_count};
use super::splits::PackedSplit;
use super::{
    Header, LeafValues, Levels, Losses, Measure, Question, Rule, Side, Splits, Stored, Surrogate,
    Surrogates, Tree,
};
use crate::error::{Error, Result, require};
use crate::params::PruneOn;
use crate::runtime::memory;
use crate::runtime::threads::Workers;

const MEASURES: [Option<Measure>; 4] =
    [None, Some(Measure::Variance), Some(Measure::Entropy), Some(Measure::PoissonDeviance)];
const RISKS: [PruneOn; 2] = [PruneOn::Impurity, PruneOn::Error];
const N_SETTINGS: usize = 8;
const N_LISTS: usize = 7;

/// docs/reference/saving.md describes each array.
#[derive(Debug, Default)]
pub struct Packed<'a> {
    /// For each tree: its settings, and then its length in each of the other arrays.
    pub trees: Cow<'a, [i64]>,
    pub splits: Cow<'a, [u64]>,
    pub level_sides: Cow<'a, [u8]>,
    pub rules: Cow<'a, [u8]>,
    pub values: Cow<'a, [f64]>,
    pub value_starts: Cow<'a, [u32]>,
    pub figures: Cow<'a, [u8]>,
    pub losses: Cow<'a, [f64]>,
}

impl Packed<'_> {
    pub fn of(trees: &[Tree]) -> Result<Self> {
        let total = |size: fn(&Stored) -> usize| trees.iter().map(|tree| size(&tree.stored)).sum();
        memory::check(trees.iter().map(Tree::n_bytes).sum(), "the saved trees")?;
        let mut all = Self {
            splits: Vec::with_capacity(total(|tree| 2 * tree.splits.packed.len())).into(),
            values: Vec::with_capacity(total(|tree| tree.values.table.len())).into(),
            value_starts: Vec::with_capacity(total(|tree| tree.values.starts.len())).into(),
            figures: Vec::with_capacity(total(|tree| tree.figures.bytes.len())).into(),
            ..Self::default()
        };
        trees.iter().for_each(|tree| all.push(&tree.stored));
        Ok(all)
    }

    pub fn n_trees(&self) -> usize {
        self.trees.len() / (N_SETTINGS + N_LISTS)
    }

    fn lengths(&self) -> [usize; N_LISTS] {
        [
            self.splits.len(),
            self.level_sides.len(),
            self.rules.len(),
            self.values.len(),
            self.value_starts.len(),
            self.figures.len(),
            self.losses.len(),
        ]
    }

    fn push(&mut self, Stored { header, splits, values, figures, summed_by, .. }: &Stored) {
        // Every pickle and loaded file passes through here, so each field must be written.
        let Header { n_features: _, n_outputs, gain_exponent, prune_on, ref losses, shrinkage } =
            *header;
        let before = self.lengths();
        self.splits
            .to_mut()
            .extend(splits.packed.iter().flat_map(|split| [split.question, split.details]));
        self.level_sides.to_mut().extend(&splits.level_sides);
        splits.rules.iter().for_each(|(at, rule)| write_rule(self.rules.to_mut(), *at, rule));
        self.values.to_mut().extend(&values.table);
        self.value_starts.to_mut().extend(&values.starts);
        self.figures.to_mut().extend(&figures.bytes);
        self.losses.to_mut().extend(losses.matrix());
        let settings: [i64; N_SETTINGS] = [
            n_outputs as i64,
            values.width as i64,
            gain_exponent.into(),
            RISKS.iter().take_while(|&&risk| risk != prune_on).count() as i64,
            MEASURES.iter().take_while(|&measure| measure != summed_by).count() as i64,
            // Raw shares come only with counts.
            i64::from(figures.has_class_counts) + i64::from(figures.has_raw_shares),
            figures.has_errors.into(),
            shrinkage.to_bits() as i64,
        ];
        let lengths =
            self.lengths().into_iter().zip(before).map(|(end, start)| (end - start) as i64);
        self.trees.to_mut().extend(settings.into_iter().chain(lengths));
    }

    /// The arrays may hold anything. `n_classes` is as for [`Tree::audit_classes`].
    pub fn to_trees(
        &self,
        n_features: usize,
        n_classes: &[usize],
        workers: Workers,
    ) -> Result<Vec<Tree>> {
        let (entries, rest) = self.trees.as_chunks::<{ N_SETTINGS + N_LISTS }>();
        let mut ends = [0_usize; N_LISTS];
        let spans = Vec::from_iter(entries.iter().map(|entry| {
            std::array::from_fn(|list| {
                let start = ends[list];
                ends[list] = start.saturating_add(entry[N_SETTINGS + list] as usize);
                start..ends[list]
            })
        }));
        require!(
            rest.is_empty() && ends == self.lengths(),
            "the arrays' lengths are not those that the trees need"
        );
        let trees = workers.map(entries.iter().zip(spans).enumerate(), |(at, (entry, spans))| {
            let tree = self.tree(entry, spans, n_features);
            let checked = tree.and_then(|tree| tree.audit_classes(n_classes).map(|()| tree));
            checked.map_err(|error| match error {
                Error::Invalid(cause) if entries.len() > 1 => {
                    Error::Invalid(format!("in tree {at}, {cause}"))
                }
                other => other,
            })
        });
        trees.into_iter().collect()
    }

    fn tree(
        &self,
        entry: &[i64],
        [splits, level_sides, rules, values, starts, figures, losses]: [std::ops::Range<usize>;
            N_LISTS],
        n_features: usize,
    ) -> Result<Tree> {
        let damaged = |part: &str| Error::Invalid(format!("the tree's {part} are damaged"));
        memory::check(
            8 * (splits.len() + values.len() + starts.len()) + figures.len() + 32 * rules.len(),
            "the saved tree",
        )?;
        let settings = || {
            let (n_outputs, width) = (entry[0].try_into().ok()?, entry[1].try_into().ok()?);
            let (prune_on, summed_by) =
                (*RISKS.get(entry[3] as usize)?, *MEASURES.get(entry[4] as usize)?);
            Some((
                n_outputs,
                width,
                entry[2].try_into().ok()?,
                prune_on,
                summed_by,
                *[(false, false), (true, false), (true, true)].get(entry[5] as usize)?,
                *[false, true].get(entry[6] as usize)?,
            ))
        };
        let (n_outputs, width, gain_exponent, prune_on, summed_by, of_classes, has_errors) =
            settings().ok_or_else(|| damaged("settings"))?;
        let (has_class_counts, has_raw_shares) = of_classes;
        let losses = Losses::new(&self.losses[losses])?;
        let shrinkage = f64::from_bits(entry[7] as u64);
        let header = Header { n_features, n_outputs, gain_exponent, prune_on, losses, shrinkage };

        let (words, odd) = self.splits[splits].as_chunks();
        let splits = Splits {
            packed: words
                .iter()
                .map(|&[question, details]| PackedSplit { question, details })
                .collect(),
            level_sides: self.level_sides[level_sides].to_vec(),
            rules: read_rules(&self.rules[rules]).ok_or_else(|| damaged("rules"))?,
        };
        let depth =
            splits.checked_depth().filter(|_| odd.is_empty()).ok_or_else(|| damaged("splits"))?;
        let (table, starts) = (self.values[values].to_vec(), self.value_starts[starts].to_vec());
        let values = LeafValues { width, table, starts };
        if !values.are_complete(splits.packed.len() + 1) {
            return Err(damaged("values"));
        }
        let figures = PackedFigures {
            bytes: self.figures[figures].to_vec(),
            has_class_counts,
            has_raw_shares,
            has_errors,
        };
        let is_plain = splits.are_plain();
        let mut tree = Tree::new(Stored {
            header,
            splits,
            values,
            figures,
            summed_by,
            n_rows: 0,
            depth,
            is_plain,
        })?;
        Arc::make_mut(&mut tree.stored).n_rows = tree.audit()?;
        Ok(tree)
    }
}

fn write_rule(bytes: &mut Vec<u8>, position: u32, rule: &Rule) {
    write_count(bytes, position);
    write_question(bytes, rule.feature, &rule.question);
    write_count(bytes, rule.missing as u32);
    write_count(bytes, rule.is_pinned.into());
    let Some(surrogates) = &rule.surrogates else { return write_count(bytes, 0) };
    write_count(bytes, surrogates.ranked.len() as u32 + 1);
    write(bytes, surrogates.present_gain);
    for surrogate in &surrogates.ranked {
        write_question(bytes, surrogate.feature, &surrogate.question);
        write_count(bytes, surrogate.is_reversed.into());
        write(bytes, surrogate.agreement);
        write(bytes, surrogate.adjusted);
    }
}

fn write_question(bytes: &mut Vec<u8>, feature: u32, question: &Question) {
    write_count(bytes, feature);
    match question {
        Question::AtMost(threshold) => {
            write_count(bytes, 0);
            write(bytes, *threshold);
        }
        Question::Among(levels) => {
            write_count(bytes, levels.listed().len() as u32 + 1);
            write_count(bytes, levels.others().map_or(0, |side| side as u32 + 1));
            for &(level, side) in levels.listed() {
                write_count(bytes, level);
                write_count(bytes, side as u32);
            }
        }
    }
}

fn read_rules(bytes: &[u8]) -> Option<Vec<(u32, Rule)>> {
    let (reader, mut rules) = (&mut Reader(bytes), Vec::new());
    while !reader.0.is_empty() {
        let (position, (feature, question)) = (reader.count()?, read_question(reader)?);
        let (missing, is_pinned, mut surrogates) =
            (side(reader.count()?)?, reader.count()? > 0, None);
        if let Some(count) = reader.count()?.checked_sub(1) {
            let present_gain = reader.number()?;
            let ranked = (0..count).map(|_| read_surrogate(reader)).collect::<Option<_>>()?;
            surrogates = Some(Arc::new(Surrogates { ranked, present_gain }));
        }
        rules.push((position, Rule { feature, question, missing, surrogates, is_pinned }));
    }
    Some(rules)
}

fn read_surrogate(reader: &mut Reader) -> Option<Surrogate> {
    let ((feature, question), is_reversed) = (read_question(reader)?, reader.count()? > 0);
    let (agreement, adjusted) = (reader.number()?, reader.number()?);
    Some(Surrogate { feature, question, is_reversed, agreement, adjusted })
}

fn read_question(reader: &mut Reader) -> Option<(u32, Question)> {
    let feature = reader.count()?;
    let Some(n_levels) = reader.count()?.checked_sub(1) else {
        return Some((feature, Question::AtMost(reader.number()?)));
    };
    let others = match reader.count()?.checked_sub(1) {
        Some(code) => Some(side(code)?),
        None => None,
    };
    let listed = (0..n_levels).map(|_| Some((reader.count()?, side(reader.count()?)?)));
    let levels = Levels::new(listed.collect::<Option<Vec<_>>>()?, others);
    Some((feature, Question::Among(Arc::new(levels))))
}

fn side(code: u32) -> Option<Side> {
    [Side::Left, Side::Right].get(code as usize).copied()
}
