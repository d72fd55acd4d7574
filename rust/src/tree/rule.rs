//! The routing rule: which way a value goes at a split.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Left,
    Right,
}

/// The test at a split. Fitting routes rows with [`Rule::side`], and prediction with it or
/// with a packed form that is tested against it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub feature: u32,
    /// Infinity here separates present values from missing ones.
    pub threshold: f64,
    pub missing: Side,
}

impl Rule {
    #[inline]
    pub fn side(&self, value: f64) -> Side {
        let goes_right =
            (value > self.threshold) | (value.is_nan() & (self.missing == Side::Right));
        if goes_right { Side::Right } else { Side::Left }
    }
}
