//! Giving a column's values their codes, and noting which bins receive just one value.

use serde::{Deserialize, Serialize};

use super::bins::{Bins, Kind};
use super::{Field, WORD_BYTES};
use crate::runtime::simd::{nearest_integer, nearest_whole, vectorized};

/// The codes of a row in several columns.
type Word = [u8; WORD_BYTES];

pub struct Encoder<'a> {
    bins: &'a Bins,
    /// Empty until some value needs looking up.
    code_of_cell: Vec<u8>,
    cells: Vec<u32>,
    pub contents: Contents,
}

impl<'a> Encoder<'a> {
    pub fn new(bins: &'a Bins) -> Self {
        let mut contents = Contents::default();
        if let Kind::WholeNumbers { lowest } = bins.kind {
            for code in 0..bins.missing_code() as u8 {
                contents.record(code, (lowest + f64::from(code)).to_bits());
            }
        }
        Self { bins, code_of_cell: Vec::new(), cells: Vec::new(), contents }
    }

    /// Writes each value's code to one `field` of a word.
    #[inline]
    pub fn encode(&mut self, values: &[f64], words: &mut [Word], field: Field) {
        let is_done = match self.bins.kind {
            Kind::Flag(pair) => self.encode_flags(pair, values, words, field),
            Kind::WholeNumbers { lowest } => {
                let missing = self.bins.missing_code() as f64;
                write_codes(values, words, field, move |value| {
                    let code = nearest_whole(value - lowest);
                    let has_bin = (0.0..missing).contains(&code) & (lowest + code == value);
                    let code = nearest_integer(if has_bin { code } else { missing });
                    (code as u64, has_bin | value.is_nan())
                })
            }
            Kind::Varied | Kind::Repeated => false,
        };
        if !is_done {
            self.look_up(values, words, field);
        }
    }

    /// Returns whether each value is one of the `pair`.
    fn encode_flags(
        &mut self,
        pair: [f64; 2],
        values: &[f64],
        words: &mut [Word],
        field: Field,
    ) -> bool {
        let [low, high] = pair.map(|value| self.bins.code(value) as u8);
        self.contents.record(low, pair[0].to_bits());
        self.contents.record(high, pair[1].to_bits());
        write_codes(values, words, field, move |value| {
            let code = if value == pair[0] { u64::from(low) } else { u64::from(high) };
            (code, (value == pair[0]) | (value == pair[1]))
        })
    }

    #[inline]
    fn look_up(&mut self, values: &[f64], words: &mut [Word], field: Field) {
        if self.code_of_cell.is_empty() {
            self.code_of_cell = self.bins.code_of_cell();
        }
        // Cells are found in a loop of their own so that it can use vector instructions.
        self.bins.fine_codes(values, &mut self.cells);
        let code_of_cell = self.code_of_cell.as_slice();
        let codes =
            words.iter_mut().zip(self.cells.iter().map(|&cell| code_of_cell[cell as usize]));
        if matches!(self.bins.kind, Kind::Varied) && field.is_whole() {
            return codes.for_each(|(word, code)| word[field.place_in_word()] = code);
        }
        for ((word, code), value) in codes.zip(values) {
            if field.is_whole() {
                word[field.place_in_word()] = code;
            } else {
                field.write(word, code.into());
            }
            self.contents.record(code, value.to_bits());
        }
    }
}

/// Writes codes a vector at a time. `code_of` also says whether a value was one that it expected,
/// and this returns whether all were.
#[inline(always)]
fn write_codes(
    values: &[f64],
    words: &mut [Word],
    field: Field,
    code_of: impl Fn(f64) -> (u64, bool) + Copy,
) -> bool {
    vectorized!({
        let (code_of, field, mut n_expected) = (code_of, field, 0);
        for (word, &value) in words.iter_mut().zip(values) {
            let (code, is_expected) = code_of(value);
            field.write(word, code);
            n_expected += usize::from(is_expected);
        }
        n_expected == values.len()
    })
}

/// Which of a column's bins hold one distinct value. Those never need opening.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents(#[serde(with = "serde_big_array::BigArray")] [u64; 256]);

impl Contents {
    // Two NaNs, which no present value can be mistaken for.
    const EMPTY: u64 = u64::MAX;
    const MIXED: u64 = u64::MAX - 1;

    /// The value that all of a bin's rows have, if they are known to have just one.
    pub fn single_value(&self, code: usize) -> Option<f64> {
        Some(f64::from_bits(self.0[code])).filter(|value| !value.is_nan())
    }

    /// Whether each bin that has rows is known to have just one value.
    pub fn are_single(&self) -> bool {
        !self.0.contains(&Self::MIXED) && self.0.iter().any(|&bits| bits != Self::EMPTY)
    }

    pub fn merge(&mut self, other: &Self) {
        for (code, &bits) in other.0.iter().enumerate().filter(|(_, bits)| **bits != Self::EMPTY) {
            self.record(code as u8, bits);
        }
    }

    #[inline]
    fn record(&mut self, code: u8, bits: u64) {
        let held = &mut self.0[usize::from(code)];
        // One branch, rarely taken, whether the column's bins are constant or mixed.
        if (*held ^ bits).min(*held ^ Self::MIXED) != 0 {
            *held = if *held == Self::EMPTY { bits } else { Self::MIXED };
        }
    }
}

impl Default for Contents {
    fn default() -> Self {
        Self([Self::EMPTY; 256])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_get_the_codes_that_a_lookup_gives() {
        for (lowest, n_values) in [(0.0, 1), (-3.0, 7), (1999.0, 255), (-1e15, 255)] {
            let bins = Bins::for_whole_numbers(lowest, n_values);
            let whole = Vec::from_iter((0..n_values).map(|step| lowest + f64::from(step)));
            for odd in [f64::NAN, lowest - 1.0, lowest + 0.5, lowest + 255.0, f64::INFINITY] {
                let (values, mut encoder) = ([&*whole, &[odd]].concat(), Encoder::new(&bins));
                let mut words = vec![[0; 8]; values.len()];
                encoder.encode(&values, &mut words, Field::whole(5));
                for (&value, word) in values.iter().zip(words) {
                    let code = bins.code(value);
                    assert_eq!(usize::from(word[5]), code);
                    let is_alone = code != bins.code(odd);
                    assert_eq!(encoder.contents.single_value(code), is_alone.then_some(value));
                }
            }
        }
    }

    #[test]
    fn a_bin_is_not_constant_for_holding_one_of_the_two_sampled_values() {
        for sample in [vec![0.0, 1.0], vec![0.0, 0.0, 1.0]] {
            let bins = Bins::from_sample(sample.into_iter(), 1);
            let mut encoder = Encoder::new(&bins);
            encoder.encode(&[0.0, 0.5], &mut [[0; 8]; 2], Field::whole(0));
            assert_eq!(encoder.contents.single_value(0), None);
        }
    }

    #[test]
    fn a_value_too_rare_for_the_sample_still_gets_a_constant_bin() {
        let bins = Bins::from_sample([0.0; 100].into_iter(), 255);
        let (values, mut words) = ([0.0, 1.0, 0.0, 1.0, -2.0, -3.0, f64::NAN], [[0; 8]; 7]);
        let mut encoder = Encoder::new(&bins);
        encoder.encode(&values, &mut words, Field::whole(3));
        assert_eq!(words.map(|word| usize::from(word[3])), values.map(|value| bins.code(value)));
        let held = |value| encoder.contents.single_value(bins.code(value));
        assert_eq!([held(0.0), held(1.0), held(-2.0)], [Some(0.0), Some(1.0), None]);
    }
}
