//! Seeded hills, sampled on a jittered grid.

pub(crate) struct Sample {
    pub position: [f64; 3],
    pub normal: [f64; 3],
    pub color: [f64; 3],
}

pub(crate) struct Terrain {
    seed: u64,
    size: [usize; 2],
    /// The amplitude, the two frequencies and the phase of each wave.
    waves: [[f64; 4]; 6],
}

/// SplitMix64's finaliser.
pub(crate) fn hash(seed: u64, index: u64) -> u64 {
    let mut state = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ state >> 31
}

/// A pseudo-random number from 0 to 1.
pub(crate) fn random(seed: u64, index: u64) -> f64 {
    (hash(seed, index) >> 11) as f64 / (1u64 << 53) as f64
}

impl Terrain {
    /// `size` is in columns and rows.
    pub fn new(seed: u64, size: [usize; 2]) -> Self {
        let waves = std::array::from_fn(|octave| {
            let draw = |which: u64| std::f64::consts::TAU * random(!seed, 2 * octave as u64 + which);
            let (frequency, heading) = (0.035 * 1.8f64.powi(octave as i32), draw(0));
            [11.0 * 0.5f64.powi(octave as i32), frequency * heading.cos(), frequency * heading.sin(), draw(1)]
        });
        Self { seed, size, waves }
    }

    pub fn sample(&self, column: usize, row: usize) -> Sample {
        let noise = |which: u64| random(self.seed, 4 * (row * self.size[0] + column) as u64 + which) - 0.5;
        let spacing = 200.0 / self.size[0] as f64;
        let x = (column as f64 - self.size[0] as f64 / 2.0 + 0.5 * noise(0)) * spacing;
        let z = (row as f64 - self.size[1] as f64 / 2.0 + 0.5 * noise(1)) * spacing;
        let (mut height, mut slope) = (0.0, [0.0; 2]);
        for [amplitude, along_x, along_z, phase] in self.waves {
            let (sin, cos) = (along_x * x + along_z * z + phase).sin_cos();
            height += amplitude * sin;
            slope = [slope[0] + amplitude * along_x * cos, slope[1] + amplitude * along_z * cos];
        }
        // Lakes are level, which gives the zeros and ones that real files have too.
        let (shore, land) = (-9.0, ((height + 9.0) / 28.0).min(1.0));
        if height < shore {
            return Sample {
                position: [x, shore, z],
                normal: [0.0, 1.0, 0.0],
                color: [0.2, 0.42, 0.66 + 0.03 * noise(2)],
            };
        }
        let length = (1.0 + slope[0] * slope[0] + slope[1] * slope[1]).sqrt();
        let color = [0.3 + 0.62 * land, 0.58 + 0.32 * land * land, 0.26 + 0.62 * land.powi(3)]
            .map(|value| value + 0.03 * noise(2));
        Sample { position: [x, height, z], normal: [-slope[0] / length, 1.0 / length, -slope[1] / length], color }
    }
}
