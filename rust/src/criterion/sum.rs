//! Exact sums over groups of rows.

use std::ops::{Add, AddAssign, Sub, SubAssign};

/// Integers, or a bundle of them, that groups of rows add to and subtract from.
pub trait Sum:
    Copy + Default + Send + Sync + Add<Output = Self> + Sub<Output = Self> + AddAssign + SubAssign
{
}

impl<T> Sum for T where
    T: Copy + Default + Send + Sync + Add<Output = T> + Sub<Output = T> + AddAssign + SubAssign
{
}

/// Makes a struct a [`Sum`], by adding and subtracting each of its fields.
macro_rules! sum_by_field {
    ($name:ident<N>: $($field:ident),+) => {
        sum_by_field!([const N: usize] $name<N>: $($field),+);
    };
    ([$($generics:tt)*] $type:ty: $($field:ident),+) => {
        sum_by_field!([$($generics)*] $type, Add add AddAssign add_assign: $($field),+);
        sum_by_field!([$($generics)*] $type, Sub sub SubAssign sub_assign: $($field),+);
    };
    ([$($generics:tt)*] $type:ty, $Op:ident $op:ident $Assign:ident $assign:ident: $($field:ident),+) => {
        impl<$($generics)*> std::ops::$Op for $type {
            type Output = Self;

            #[inline]
            fn $op(self, other: Self) -> Self {
                Self { $($field: std::ops::$Op::$op(self.$field, other.$field)),+ }
            }
        }

        impl<$($generics)*> std::ops::$Assign for $type {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = std::ops::$Op::$op(*self, other);
            }
        }
    };
}
pub(super) use sum_by_field;

/// Adds `part` to `cells`, element by element.
#[inline]
pub fn add_cells<T: Copy + AddAssign>(cells: &mut [T], part: &[T]) {
    for (cell, &extra) in cells.iter_mut().zip(part) {
        *cell += extra;
    }
}

/// The sum of two lists, element by element.
#[inline]
pub fn merged<T: Copy + AddAssign, L: AsMut<[T]>>(mut cells: L, mut part: L) -> L {
    add_cells(cells.as_mut(), part.as_mut());
    cells
}
