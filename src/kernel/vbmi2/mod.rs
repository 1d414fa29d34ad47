//! The sieve for AVX-512 with VBMI2.
//!
//! Each step is a short loop of its own over the whole run. In one loop, they would make a chain too long for the
//! processor to work on several turns at once.
#![allow(unsafe_code)]

mod decimals;
mod heaps;
mod indices;
mod vectors;

use std::cell::RefCell;

use super::sieve::{Decimals, Run, Sieve, Sifted};
use super::skeleton::LANES;
use heaps::Heaps;

thread_local! {
    static HEAPS: RefCell<Box<Heaps>> = RefCell::new(bytemuck::zeroed_box());
}

/// A value of this type proves that the CPU has the instructions.
#[derive(Clone, Copy)]
pub(crate) struct Vbmi2(());

impl Vbmi2 {
    pub fn detect() -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        has_all.then_some(Self(()))
    }
}

impl Sieve for Vbmi2 {
    fn indices(self, run: Run, keep: impl FnMut(usize, [u32; LANES])) -> Sifted {
        HEAPS.with_borrow_mut(|heaps| {
            // SAFETY: `detect` found every one of these functions' features before it made `self`.
            let lines = unsafe {
                let lines = heaps.fill(run, None);
                indices::convert(heaps, lines * run.skeleton.number_count);
                indices::deal(heaps, run.skeleton, lines, keep)
            };
            heaps.sifted(run.skeleton, lines)
        })
    }

    fn decimals(self, run: Run, spelling: Decimals, keep: impl FnMut(usize, [f64; LANES])) -> Sifted {
        let width = run.skeleton.number_count;
        HEAPS.with_borrow_mut(|heaps| {
            // SAFETY: `detect` found every one of these functions' features before it made `self`.
            let lines = unsafe {
                let lines = heaps.fill(run, Some(spelling.point));
                let lines = decimals::convert(heaps, lines * width, spelling.finest) / width;
                decimals::deal(heaps, run.skeleton, lines, keep);
                lines
            };
            heaps.sifted(run.skeleton, lines)
        })
    }
}
