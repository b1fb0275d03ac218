//! One column of one row group, as pages.

use bytes::Bytes;
use datafusion::arrow::array::{Array as _, ArrayRef, AsArray};
use datafusion::parquet::basic::{Compression, Encoding};
use datafusion::parquet::column::page::{CompressedPage, Page, PageWriter};
use datafusion::parquet::column::writer::ColumnCloseResult;
use datafusion::parquet::errors::{ParquetError, Result};
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use datafusion::parquet::schema::types::ColumnDescPtr;
use pqfold_eval::column::{Batch, ColumnBuilder, Numbering};

use super::cells::{Cells, statistics};
use super::runs::{push_numbers, push_validity};
use super::snappy::Snappy;

/// A page's size must fit in 31 bits.
const LARGEST_PAGE_BYTES: usize = 64 << 20;

struct Dictionary {
    values: Cells,
    count: usize,
    /// By page.
    numbers: Vec<Vec<u32>>,
}

impl Dictionary {
    /// `None` if the values differ too much for one to pay.
    fn of(pages: &[Cells]) -> Option<Self> {
        const MOST_VALUES: usize = 1 << 16;
        const MOST_BYTES: usize = 4 << 20;
        const SAMPLE: usize = 2048;
        let (mut numbering, mut values, mut numbers) = (Numbering::new(1), ColumnBuilder::new(0), Vec::new());
        let mut seen = 0;
        for page in pages {
            let keys = Batch::from(page.as_keys()?);
            let sampled = SAMPLE.saturating_sub(seen).min(keys.rows);
            let mut of_page = Vec::new();
            for keys in
                [keys.slice(0, sampled), keys.slice(sampled, keys.rows - sampled)].iter().filter(|keys| keys.rows > 0)
            {
                let added = numbering.add(keys).ok()?;
                values.extend(&keys.columns[0].take(&added.first_rows));
                seen += keys.rows;
                let is_hopeless = seen >= SAMPLE && values.len() > seen / 32 * 31;
                (!is_hopeless && values.len() <= MOST_VALUES && values.bytes() <= MOST_BYTES).then_some(())?;
                if of_page.is_empty() { of_page = added.numbers } else { of_page.extend(added.numbers) }
            }
            numbers.push(of_page);
        }
        let count = Some(values.len()).filter(|&count| count <= seen / 4 * 3)?;
        Some(Self { values: Cells::of_keys(&values.finish())?, count, numbers })
    }
}

struct Pages {
    out: TrackedWrite<Vec<u8>>,
    snappy: Snappy,
    uncompressed_bytes: usize,
}

impl Pages {
    /// `content` ends in that many `numbers` of 8 bytes.
    fn write(&mut self, content: &[u8], numbers: usize, page: impl FnOnce(Bytes) -> Page) -> Result<()> {
        let compressed =
            self.snappy.compress(content, numbers).map_err(|error| ParquetError::External(error.into()))?;
        let page = CompressedPage::new(page(compressed.into()), content.len());
        self.uncompressed_bytes += SerializedPageWriter::new(&mut self.out).write_page(page)?.uncompressed_size;
        Ok(())
    }
}

/// Each array makes a page, unless it is huge.
fn add_pages(array: ArrayRef, pages: &mut Vec<ArrayRef>) {
    let binaries = array.as_string_view_opt().map(|texts| texts.clone().to_binary_view());
    let long = binaries.as_ref().or(array.as_binary_view_opt()).filter(|values| !values.data_buffers().is_empty());
    let bytes = long.map_or(0, |values| values.total_buffer_bytes_used());
    match array.len() {
        0 => {}
        rows @ 2.. if bytes > LARGEST_PAGE_BYTES => {
            [array.slice(0, rows / 2), array.slice(rows / 2, rows - rows / 2)]
                .into_iter()
                .for_each(|half| add_pages(half, pages));
        }
        _ => pages.push(array),
    }
}

/// A selective filter leaves batches too small for a page each.
fn pages<'a>(arrays: impl Iterator<Item = &'a ArrayRef>) -> Result<Vec<ArrayRef>> {
    const FEWEST_ROWS: usize = 2048;
    let (mut pages, mut arrays) = (Vec::new(), arrays.peekable());
    while let Some(first) = arrays.next() {
        let (mut together, mut rows) = (vec![first.as_ref()], first.len());
        while let Some(next) = arrays.next_if(|_| rows < FEWEST_ROWS) {
            rows += next.len();
            together.push(next.as_ref());
        }
        add_pages(datafusion::arrow::compute::concat(&together)?, &mut pages);
    }
    Ok(pages)
}

pub fn encode<'a>(
    column: &ColumnDescPtr,
    arrays: impl Iterator<Item = &'a ArrayRef>,
) -> Result<(Bytes, ColumnCloseResult)> {
    let arrays = pages(arrays)?;
    let cells: Vec<Cells> = arrays.iter().map(Cells::of).collect::<Result<_, _>>()?;
    let (dictionary, mut content) = (Dictionary::of(&cells), Vec::new());
    let (rows, nulls) =
        arrays.iter().fold((0, 0), |(rows, nulls), array| (rows + array.len(), nulls + array.null_count()));
    let out = TrackedWrite::new(Vec::with_capacity(rows * if dictionary.is_some() { 2 } else { 8 }));
    let mut pages = Pages { out, snappy: Snappy::new(), uncompressed_bytes: 0 };
    if let Some(Dictionary { values, count, .. }) = &dictionary {
        values.push_plain(column, &mut content);
        let num_values = *count as u32;
        pages.write(&content, values.eight_byte_numbers(column), |buf| Page::DictionaryPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        })?;
    }
    let first_page = pages.out.bytes_written();
    let encoding = if dictionary.is_some() { Encoding::RLE_DICTIONARY } else { Encoding::PLAIN };
    for (page, array) in arrays.iter().enumerate() {
        content.clear();
        if column.max_def_level() > 0 {
            push_validity(
                array.len(),
                array.nulls().filter(|valid| valid.null_count() > 0).map(|valid| valid.inner()),
                &mut content,
            );
        }
        match &dictionary {
            Some(Dictionary { count, numbers, .. }) => {
                push_numbers(&numbers[page], count.next_power_of_two().trailing_zeros().max(1) as usize, &mut content);
            }
            None => cells[page].push_plain(column, &mut content),
        }
        let (num_values, def_level_encoding, rep_level_encoding) = (array.len() as u32, Encoding::RLE, Encoding::RLE);
        let numbers = if dictionary.is_some() { 0 } else { cells[page].eight_byte_numbers(column) };
        pages.write(&content, numbers, |buf| Page::DataPage {
            buf,
            num_values,
            encoding,
            def_level_encoding,
            rep_level_encoding,
            statistics: None,
        })?;
    }
    let distinct = dictionary.as_ref().map_or(&cells[..], |dictionary| std::slice::from_ref(&dictionary.values));
    let bytes = Bytes::from(pages.out.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression(Compression::SNAPPY)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
        .set_num_values(rows as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(pages.uncompressed_bytes as i64)
        .set_dictionary_page_offset(dictionary.as_ref().map(|_| 0))
        .set_data_page_offset(first_page as i64)
        .set_statistics(statistics(distinct, column, nulls as u64))
        .build()?;
    let (bytes_written, rows_written) = (bytes.len() as u64, rows as u64);
    Ok((
        bytes,
        ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        },
    ))
}
