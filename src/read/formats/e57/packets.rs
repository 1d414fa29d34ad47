//! Finds the bytes of a range of points among the packets of a scan.
//!
//! A data packet holds the next bytes of each field's stream, and the streams need not keep pace with each other.

use std::ops::Range;

use super::field::{FieldBits, PADDING};
use super::pages::{PageReader, damaged, logical, physical, u64_at};
use super::plan::ScanPlan;
use crate::diagnostics::error::{Error, Result, reserve};

const SECTION_HEADER_BYTES: usize = 32;
const INDEX_PACKET: u8 = 0;
const DATA_PACKET: u8 = 1;
const EMPTY_PACKET: u8 = 2;

/// The data packets that have been found and are still needed. Its offsets are logical.
pub(super) struct PacketIndex<'a> {
    file: &'a [u8],
    scan: &'a ScanPlan,
    /// Where the next packet starts.
    next: u64,
    /// Where the scan's section ends.
    end: u64,
    /// Where the streams' bytes start in each packet.
    starts: Vec<u64>,
    /// For each field, the bytes of its stream before each packet, and after the last.
    totals: Vec<Vec<u64>>,
}

impl<'a> PacketIndex<'a> {
    pub fn new(file: &'a [u8], scan: &'a ScanPlan) -> Result<Self> {
        let mut pages = PageReader::new(file);
        let start = logical(scan.section);
        let header = pages.read(start, SECTION_HEADER_BYTES)?;
        if header[0] != 1 {
            let cause = format!("the points of scan {} do not start at byte {}", scan.number, scan.section);
            return Err(damaged(cause).at_byte(scan.section));
        }
        let end = match u64_at(&header, 8) {
            // Some writers never go back to fill in the length.
            0 => pages.len(),
            length => pages.len().min(start.saturating_add(length)),
        };
        let next = logical(u64_at(&header, 16)).min(end);
        Ok(Self { file, scan, next, end, starts: Vec::new(), totals: vec![vec![0]; scan.fields.len()] })
    }

    /// How many of the scan's points have all their fields in the packets so far.
    pub fn whole_points(&self) -> u64 {
        let streams = self.scan.fields.iter().zip(&self.totals);
        let counts =
            streams.filter_map(|(field, totals)| (8 * totals[self.starts.len()]).checked_div(field.width() as u64));
        counts.fold(self.scan.points, u64::min)
    }

    pub fn has_more(&self) -> bool {
        self.next < self.end && self.whole_points() < self.scan.points
    }

    /// The range of the file that holds the packets.
    pub fn physical_range(&self) -> Range<usize> {
        physical(self.starts.first().copied().unwrap_or(self.next)) as usize..physical(self.next) as usize
    }

    /// Adds the packets that start within the next `bytes` of the file.
    pub fn advance(&mut self, bytes: u64) -> Result<()> {
        let mut pages = PageReader::new(self.file);
        let limit = self.next.saturating_add(bytes);
        while self.next < limit && self.has_more() {
            let header = pages.read(self.next, 4)?;
            let length = u64::from(u16::from_le_bytes([header[2], header[3]])) + 1;
            if !length.is_multiple_of(4) || self.next + length > pages.len() {
                return Err(self.fault("has an impossible length"));
            }
            match header[0] {
                DATA_PACKET => self.add_data_packet(&mut pages, length)?,
                INDEX_PACKET | EMPTY_PACKET => {}
                _ => return Err(self.fault("is of no known type")),
            }
            self.next += length;
        }
        Ok(())
    }

    fn add_data_packet(&mut self, pages: &mut PageReader, length: u64) -> Result<()> {
        let fields = self.totals.len();
        let header = pages.read(self.next + 4, 2 + 2 * fields)?;
        let numbers = header.as_chunks().0.iter().map(|&bytes| u64::from(u16::from_le_bytes(bytes)));
        let streams = usize::from(u16::from_le_bytes([header[0], header[1]]));
        if streams == 0 {
            return Ok(());
        }
        if streams != fields {
            return Err(self.fault(&format!("has {streams} streams for {fields} fields")));
        }
        let sizes = numbers.skip(1);
        let header_bytes = 4 + header.len() as u64;
        if header_bytes + sizes.clone().sum::<u64>() > length {
            return Err(self.fault("is shorter than its streams"));
        }
        for (totals, size) in self.totals.iter_mut().zip(sizes) {
            reserve(totals, 1)?;
            totals.push(totals[self.starts.len()] + size);
        }
        reserve(&mut self.starts, 1)?;
        self.starts.push(self.next + header_bytes);
        Ok(())
    }

    fn fault(&self, what: &str) -> Error {
        let offset = physical(self.next);
        damaged(format!("the packet at byte {offset}, in scan {}, {what}", self.scan.number)).at_byte(offset)
    }

    /// The first packet that a field of `point`, or of a later point, can be in.
    fn first_packet(&self, point: u64) -> usize {
        let streams = self.scan.fields.iter().zip(&self.totals).filter(|(field, _)| field.width() > 0);
        let firsts = streams
            .map(|(field, totals)| totals[1..].partition_point(|&total| total <= point * field.width() as u64 / 8));
        firsts.fold(self.starts.len(), usize::min)
    }

    /// Drops the packets that hold only points before `point`.
    pub fn forget_before(&mut self, point: u64) {
        let count = self.first_packet(point);
        self.starts.drain(..count);
        for totals in &mut self.totals {
            totals.drain(..count);
        }
    }

    /// Copies the bits of `points`, which must be [whole](Self::whole_points), to the stream of each field.
    pub fn gather(&self, points: Range<u64>, streams: &mut Vec<FieldBits>) -> Result<()> {
        streams.resize_with(self.totals.len(), FieldBits::default);
        let mut wanted = Vec::new();
        let mut packets = Vec::new();
        for ((field, stream), totals) in self.scan.fields.iter().zip(streams.iter_mut()).zip(&self.totals) {
            let width = field.width() as u64;
            let bytes = points.start * width / 8..(points.end * width).div_ceil(8);
            stream.bytes.clear();
            stream.skipped = (points.start * width % 8) as usize;
            if width > 0 {
                let first = totals[1..].partition_point(|&total| total <= bytes.start);
                packets.extend(first..totals.partition_point(|&total| total < bytes.end));
            }
            wanted.push(bytes);
        }
        // In the order of the file, a page that two streams share is verified once.
        packets.sort_unstable();
        packets.dedup();
        let mut pages = PageReader::new(self.file);
        for packet in packets {
            let mut offset = self.starts[packet];
            for ((stream, totals), bytes) in streams.iter_mut().zip(&self.totals).zip(&wanted) {
                let held = totals[packet]..totals[packet + 1];
                let [from, to] = [bytes.start, bytes.end].map(|byte| byte.clamp(held.start, held.end) - held.start);
                pages.append(offset + from..offset + to, &mut stream.bytes)?;
                offset += held.end - held.start;
            }
        }
        for stream in streams {
            stream.bytes.extend_from_slice(&[0; PADDING]);
        }
        Ok(())
    }
}
