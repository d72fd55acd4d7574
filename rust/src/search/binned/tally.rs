//! Adding each row of some pages to its bin in each of some columns.

use super::pages::PageView;
use crate::criterion::{Additive, add_cells};
use crate::data::Field;
use crate::runtime::interrupt::checkpoint;

/// Clearing and reading a cell for each value of a byte costs about as much as this many updates.
const UPDATES_PER_SHARED_CELL: usize = 192;

/// A column's field, and where its cells start.
type Place = (Field, usize);

pub fn tally_panel<C: Additive>(
    criterion: &C,
    scale: &C::Scale,
    pages: &[PageView<C::Target>],
    mut columns: Vec<Place>,
    cells: &mut [C::Cell],
) {
    let (width, n_rows) =
        (criterion.width(), pages.iter().map(|page| page.rows.len()).sum::<usize>());
    let mut narrow = Vec::from_iter(columns.extract_if(.., |(field, _)| !field.is_whole()));
    narrow.sort_unstable_by_key(|(field, _)| field.byte);
    // Columns that share a byte can be tallied by that byte, and told apart afterwards.
    let (mut sharing, mut bytes, mut apart) = (Vec::new(), Vec::new(), Vec::new());
    for together in narrow.chunk_by(|a, b| a.0.byte == b.0.byte) {
        if n_rows * (together.len() - 1) > UPDATES_PER_SHARED_CELL * width {
            bytes.push((Field::whole(together[0].0.byte), sharing.len() * 256 * width));
            sharing.push(together);
        } else {
            apart.extend_from_slice(together);
        }
    }
    let (mut by_byte, mut samples) =
        (vec![C::Cell::default(); bytes.len() * 256 * width], Vec::new());
    for page in pages {
        checkpoint();
        criterion.sample_all(scale, page.targets, &mut samples);
        tally_page::<C, true>(criterion, page, &samples, &columns, cells);
        tally_page::<C, true>(criterion, page, &samples, &bytes, &mut by_byte);
        tally_page::<C, false>(criterion, page, &samples, &apart, cells);
    }
    for (together, by_byte) in sharing.into_iter().zip(by_byte.chunks(256 * width)) {
        let met = (0..=u8::MAX)
            .zip(by_byte.chunks(width))
            .filter(|(_, sums)| criterion.rows_in(sums) > 0);
        for (byte, sums) in met {
            for &(field, start) in together {
                add_cells(&mut cells[start + usize::from(field.in_byte(byte)) * width..], sums);
            }
        }
    }
}

#[inline]
fn tally_page<C: Additive, const ARE_WHOLE: bool>(
    criterion: &C,
    page: &PageView<C::Target>,
    samples: &[C::Sample],
    columns: &[Place],
    cells: &mut [C::Cell],
) {
    let (fours, rest) = columns.as_chunks::<4>();
    fours
        .iter()
        .for_each(|&four| tally_columns::<C, 4, ARE_WHOLE>(criterion, page, samples, four, cells));
    rest.iter()
        .for_each(|&one| tally_columns::<C, 1, ARE_WHOLE>(criterion, page, samples, [one], cells));
}

/// Taking several columns at once overlaps their updates, and loads each sample once.
#[inline(never)]
fn tally_columns<C: Additive, const N: usize, const ARE_WHOLE: bool>(
    criterion: &C,
    page: &PageView<C::Target>,
    samples: &[C::Sample],
    columns: [Place; N],
    cells: &mut [C::Cell],
) {
    let width = criterion.width();
    let columns =
        columns.map(|(field, start)| (&page.codes[field.word()][..samples.len()], field, start));
    for (row, &sample) in samples.iter().enumerate() {
        for (codes, field, start) in columns {
            let byte = codes[row][field.place_in_word()];
            let code = if ARE_WHOLE { byte } else { field.in_byte(byte) };
            criterion.tally(cells, start + usize::from(code) * width, sample);
        }
    }
}
