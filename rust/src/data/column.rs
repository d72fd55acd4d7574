//! One borrowed column of a data frame.

use super::matrix::widen;

#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl Column<'_> {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    #[inline]
    pub(super) fn value(&self, row: usize) -> f64 {
        match self {
            Self::F32(values) => widen(values[row]),
            Self::F64(values) => widen(values[row]),
        }
    }

    /// Appends `convert` of the values at `rows`.
    #[inline]
    pub(super) fn map<R>(&self, rows: &[u32], results: &mut Vec<R>, convert: impl Fn(f64) -> R) {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            Self::F32(values) => results.extend(rows.map(|row| convert(widen(values[row])))),
            Self::F64(values) => results.extend(rows.map(|row| convert(widen(values[row])))),
        }
    }

    /// Writes the value at each of the `rows` to the next of the `places`.
    #[inline]
    pub(super) fn read<'p>(&self, rows: &[u32], places: impl Iterator<Item = &'p mut f64>) {
        let pairs = places.zip(rows);
        match self {
            Self::F32(values) => pairs.for_each(|(to, &row)| *to = widen(values[row as usize])),
            Self::F64(values) => pairs.for_each(|(to, &row)| *to = widen(values[row as usize])),
        }
    }

    /// Fills `tile` with the values from `first_row` on.
    pub fn copy(&self, first_row: usize, tile: &mut [f64]) {
        match self {
            Self::F32(values) => {
                tile.iter_mut().zip(&values[first_row..]).for_each(|(to, &from)| *to = from.into());
            }
            Self::F64(values) => tile.copy_from_slice(&values[first_row..][..tile.len()]),
        }
    }
}
