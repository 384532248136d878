//! Gathers the transfers of single elements, where loads and stores cannot reach them.
//!
//! What a segment reads, no other image may change during it; and what it writes, no other image
//! may read until it ends. So a get may fetch its whole page, and a put may wait for the end of
//! the segment. That holds for any loop, and across procedures.

use crate::section::Section;
use crate::transport::Transport;
use crate::{Address, Image, Result, lock};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// No larger than a page of memory, so that all of one exists if any of it does.
const PAGE: usize = 4096;
const LARGEST_ELEMENT: usize = 512;
const MOST_PAGES: usize = 4096;
/// A program that polls a variable breaks the rules above, but should see it change in the end.
const READS_BEFORE_REFETCH: u32 = 1 << 16;

#[derive(Default)]
pub struct Gathered {
    pages: Mutex<Pages>,
    is_in_use: AtomicBool,
}

/// By image and first address.
type Pages = FxHashMap<(Image, Address), Box<Page>>;

struct Page {
    /// The page, or that part of it which one transfer can reach.
    span: Range<Address>,
    bytes: [u8; PAGE],
    /// A bit for each byte that is still to be written.
    written: [u64; PAGE / 64],
    /// Zero unless the other bytes have been fetched.
    reads_left: u32,
}

impl Page {
    fn new(span: Range<Address>) -> Box<Page> {
        Box::new(Page { span, bytes: [0; PAGE], written: [0; PAGE / 64], reads_left: 0 })
    }

    fn offsets(&self, bytes: &Range<Address>) -> Range<usize> {
        bytes.start - self.span.start..bytes.end - self.span.start
    }

    fn has_writes(&self) -> bool {
        self.written.iter().any(|&word| word != 0)
    }

    /// Appends the runs that are still to be written, and their bytes.
    fn take_writes(&mut self, runs: &mut Vec<Range<Address>>, packed: &mut Vec<u8>) {
        for (position, word) in self.written.iter_mut().enumerate() {
            while *word != 0 {
                let first = word.trailing_zeros();
                let count = (*word >> first).trailing_ones();
                *word &= u64::MAX.unbounded_shl(first + count);
                let offset = 64 * position + first as usize;
                let start = self.span.start + offset;
                runs.push(start..start + count as usize);
                packed.extend(&self.bytes[offset..offset + count as usize]);
            }
        }
    }
}

/// The span of a page and the bytes of the section within it, if that is one to be gathered.
fn element_in_page(
    transport: &dyn Transport,
    image: Image,
    section: &Section,
    is_volatile: bool,
) -> Option<(Range<Address>, Range<Address>)> {
    let bytes =
        section.as_adjacent().filter(|bytes| !is_volatile && bytes.len() <= LARGEST_ELEMENT)?;
    let around = transport.neighbourhood(image, bytes.start);
    let start = bytes.start / PAGE * PAGE;
    let span = start.max(around.start)..start.saturating_add(PAGE).min(around.end);
    (bytes.end <= span.end).then_some((span, bytes))
}

impl Gathered {
    pub fn get(
        &self,
        transport: &dyn Transport,
        image: Image,
        section: &Section,
        packed: &mut [u8],
        is_volatile: bool,
    ) -> Result {
        let mut pages = lock(&self.pages);
        let Some((span, bytes)) = element_in_page(transport, image, section, is_volatile) else {
            write_back(&mut pages, transport, Some(image))?;
            return transport.get(image, section, packed);
        };
        let mut page = self.page(&mut pages, transport, image, span.clone())?;
        if page.reads_left == 0 {
            if page.has_writes() {
                write_back(&mut pages, transport, Some(image))?;
                page = self.page(&mut pages, transport, image, span.clone())?;
            }
            let whole = Section::adjacent(span.start, span.len());
            transport.get(image, &whole, &mut page.bytes[..span.len()])?;
            page.reads_left = READS_BEFORE_REFETCH;
        }
        page.reads_left -= 1;
        packed.copy_from_slice(&page.bytes[page.offsets(&bytes)]);
        Ok(())
    }

    pub fn put(
        &self,
        transport: &dyn Transport,
        image: Image,
        section: &Section,
        packed: &[u8],
        is_volatile: bool,
    ) -> Result {
        let mut pages = lock(&self.pages);
        let Some((span, bytes)) = element_in_page(transport, image, section, is_volatile) else {
            write_back(&mut pages, transport, Some(image))?;
            let changed = section.span();
            pages.retain(|&(owner, _), page| {
                owner != image || page.span.end <= changed.start || changed.end <= page.span.start
            });
            return transport.put(image, section, packed);
        };
        let page = self.page(&mut pages, transport, image, span)?;
        let offsets = page.offsets(&bytes);
        page.bytes[offsets.clone()].copy_from_slice(packed);
        offsets.for_each(|offset| page.written[offset / 64] |= 1 << (offset % 64));
        Ok(())
    }

    fn page<'p>(
        &self,
        pages: &'p mut Pages,
        transport: &dyn Transport,
        image: Image,
        span: Range<Address>,
    ) -> Result<&'p mut Page> {
        if pages.len() >= MOST_PAGES {
            write_back(pages, transport, None)?;
            pages.clear();
        }
        self.is_in_use.store(true, Ordering::Relaxed);
        Ok(pages.entry((image, span.start)).or_insert_with(|| Page::new(span)))
    }

    /// Completes the puts, and forgets what has been read.
    pub fn settle(&self, transport: &dyn Transport) -> Result {
        if !self.is_in_use.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut pages = lock(&self.pages);
        let outcome = write_back(&mut pages, transport, None);
        *pages = Pages::default();
        self.is_in_use.store(false, Ordering::Relaxed);
        outcome
    }
}

/// Completes the puts to one image or all, with one transfer for each neighbourhood.
fn write_back(pages: &mut Pages, transport: &dyn Transport, only: Option<Image>) -> Result {
    let mut changed: Vec<_> = pages
        .iter_mut()
        .filter(|((image, _), page)| only.is_none_or(|only| only == *image) && page.has_writes())
        .map(|(&(image, start), page)| (image, transport.neighbourhood(image, start).start, page))
        .collect();
    changed.sort_unstable_by_key(|(image, _, page)| (*image, page.span.start));
    for together in changed.chunk_by_mut(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let mut runs = Vec::new();
        let mut packed = Vec::new();
        for (_, _, page) in together.iter_mut() {
            page.take_writes(&mut runs, &mut packed);
        }
        transport.put(together[0].0, &Section::of_runs(runs), &packed)?;
    }
    Ok(())
}
