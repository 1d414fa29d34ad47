//! The run-time choice of instruction set.

use super::isa::{Isa, NoSimd};
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::neon::Neon;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
use super::simd128::Simd128;
#[cfg(target_arch = "x86_64")]
use super::x86::Avx2;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::text::choice::choices;

/// The instruction set that converts numbers. All give the same results, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The fastest one that this CPU has.
    #[default]
    Auto,
    /// Portable code.
    Scalar,
    /// x86-64 with AVX2, FMA and BMI2.
    Avx2,
    /// x86-64 with AVX-512. It runs the code for AVX2, since a line's numbers fill no wider vector.
    Avx512,
    /// 64-bit ARM.
    Neon,
    /// WebAssembly, built with the `simd128` target feature.
    Simd128,
}

choices!(Backend { Auto = "auto", Scalar = "scalar", Avx2 = "avx2", Avx512 = "avx512", Neon = "neon", Simd128 = "simd128" });

impl Backend {
    /// The back end that would run on this CPU, or `None` if the CPU lacks it.
    pub fn resolve(self) -> Option<Backend> {
        match self {
            Self::Auto => [Self::Avx2, Self::Neon, Self::Simd128, Self::Scalar].into_iter().find_map(Self::resolve),
            exact => Kernel::detect(exact).map(|_| exact),
        }
    }
}

/// Work that is compiled once for each instruction set.
pub(crate) trait IsaTask {
    type Output;
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// A back end that this CPU is known to run.
#[derive(Clone, Copy)]
pub(crate) enum Kernel {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(Neon),
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    Simd128,
}

impl Kernel {
    pub fn select(backend: Backend) -> Result<Self> {
        backend.resolve().and_then(Self::detect).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, format!("this CPU cannot run the {backend} back end"))
                .with_help("the automatic choice picks the fastest back end that this CPU can run")
                .suggesting(&["backend"])
        })
    }

    fn detect(backend: Backend) -> Option<Self> {
        match backend {
            Backend::Scalar => Some(Self::Scalar),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2 => Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512 if is_x86_feature_detected!("avx512bw") => Avx2::detect().map(Self::Avx2),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Backend::Neon => Neon::detect().map(Self::Neon),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Backend::Simd128 => Some(Self::Simd128),
            _ => None,
        }
    }

    /// Runs `work` in a function compiled for the instruction set. `work` must be `#[inline(always)]` to gain by it.
    pub fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        struct Plain<W>(W);
        impl<R, W: FnOnce() -> R> IsaTask for Plain<W> {
            type Output = R;
            fn run<I: Isa>(self, isa: I) -> R {
                isa.enter(self.0)
            }
        }
        self.run(Plain(work))
    }

    pub fn run<T: IsaTask>(self, task: T) -> T::Output {
        match self {
            Self::Scalar => task.run(NoSimd),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => task.run(simd),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(simd) => task.run(simd),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Simd128 => task.run(Simd128),
        }
    }
}
