//! Packs rectangles into a small page.

use std::cmp::Reverse;

use guillotiere::{SimpleAtlasAllocator, size2};

/// After each failure, a page of this many times the area is tried.
const GROWTH: f64 = 1.1;

pub(super) struct Packing {
    pub size: [usize; 2],
    /// The top left corner of each rectangle.
    pub places: Vec<[usize; 2]>,
}

/// `None` if the rectangles fit no page whose sides are at most `longest_side`. No side of theirs may be zero.
pub(super) fn pack(sizes: &[[usize; 2]], longest_side: usize) -> Option<Packing> {
    let [widest, tallest] = [0, 1].map(|axis| sizes.iter().map(|size| size[axis]).max().unwrap_or(1));
    let mut area = sizes.iter().map(|[width, height]| width * height).sum::<usize>() as f64;
    if widest.max(tallest) > longest_side || area > (longest_side * longest_side) as f64 {
        return None;
    }
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| Reverse(sizes[index][0] + sizes[index][1]));
    loop {
        let side = area.sqrt().ceil() as usize;
        let width =
            if tallest > side { (area / tallest as f64).ceil() as usize } else { side }.clamp(widest, longest_side);
        let height = ((area / width as f64).ceil() as usize).clamp(tallest, longest_side);
        let packing = pack_into(sizes, &order, [width, height]);
        if packing.is_some() || width.min(height) == longest_side {
            return packing;
        }
        area *= GROWTH;
    }
}

fn pack_into(sizes: &[[usize; 2]], order: &[usize], [width, height]: [usize; 2]) -> Option<Packing> {
    let mut allocator = SimpleAtlasAllocator::new(size2(width as i32, height as i32));
    let mut packing = Packing { size: [1; 2], places: vec![[0; 2]; sizes.len()] };
    for &index in order {
        let corner = allocator.allocate(size2(sizes[index][0] as i32, sizes[index][1] as i32))?.min;
        let place = [corner.x as usize, corner.y as usize];
        packing.size = [0, 1].map(|axis| packing.size[axis].max(place[axis] + sizes[index][axis]));
        packing.places[index] = place;
    }
    Some(packing)
}
