//! Lets frame time choose how much to draw while the camera moves.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quality {
    /// Drawn pixels to a device pixel, along each axis.
    pub resolution: f64,
    /// The share of the relief that is drawn, tallest first.
    pub relief: f64,
    /// How many boxes of buildings are drawn: see [`Self::shares`].
    pub buildings: f64,
    /// Antialiasing and bloom.
    pub polished: bool,
}

const fn rough(resolution: f64, relief: f64, buildings: f64) -> Quality {
    Quality { resolution, relief, buildings, polished: false }
}

/// Each rung costs about twice the one before.
const LADDER: [Quality; 6] = [
    rough(0.3, 0.05, 4000.0),
    rough(0.4, 0.12, 8000.0),
    rough(0.55, 0.3, 16_000.0),
    rough(0.75, 0.6, 32_000.0),
    Quality::FULL,
    Quality::BEST,
];
const SLOW_FRAME_MS: f64 = 40.0;
/// Keeping up with a 60 Hz display.
const FAST_FRAME_MS: f64 = 19.0;

impl Quality {
    /// What a resting view gets, however long it takes.
    pub const BEST: Self = Self { polished: true, ..Self::FULL };
    /// Everything, at full resolution, without the finishing pass.
    pub const FULL: Self = rough(1.0, 1.0, f64::INFINITY);

    /// The share to draw of each patch, given as its boxes and the screen area of one of its cells.
    /// The allowance goes by that area, so that what is left out is small and far away.
    pub fn shares(&self, patches: &[(usize, f64)]) -> Vec<f64> {
        let mut order: Vec<_> = (0..patches.len()).collect();
        order.sort_unstable_by(|&a, &b| patches[b].1.total_cmp(&patches[a].1));
        let mut claims: f64 = patches.iter().map(|&(boxes, area)| boxes as f64 * area).sum();
        let (mut allowance, mut shares) = (self.buildings, vec![1.0; patches.len()]);
        for index in order {
            let (boxes, area) = (patches[index].0 as f64, patches[index].1);
            shares[index] = (allowance * area / claims.max(area)).clamp(0.0, 1.0);
            allowance -= boxes * shares[index];
            claims -= boxes * area;
        }
        shares
    }
}

pub struct Pacer {
    rung: usize,
    slow_frames: u32,
    fast_frames: u32,
    /// Fast frames needed to climb. It grows with each fall, so the picture does not pump.
    patience: u32,
}

impl Default for Pacer {
    fn default() -> Self {
        Self { rung: 2, slow_frames: 0, fast_frames: 0, patience: 5 }
    }
}

impl Pacer {
    /// `renderer` is WebGL's name for it. One in software starts at the bottom, and spares the first
    /// movement its fall.
    pub fn for_renderer(renderer: &str) -> Self {
        let in_software =
            ["SwiftShader", "llvmpipe", "Basic Render"].iter().any(|name| renderer.contains(name));
        if in_software { Self { rung: 0, ..Self::default() } } else { Self::default() }
    }

    pub fn quality(&self) -> Quality {
        LADDER[self.rung]
    }

    /// Takes the time between two frames of one movement.
    pub fn record(&mut self, frame_ms: f64) {
        self.slow_frames = if frame_ms > SLOW_FRAME_MS { self.slow_frames + 1 } else { 0 };
        self.fast_frames = if frame_ms < FAST_FRAME_MS { self.fast_frames + 1 } else { 0 };
        // One slow frame is more often a tile being built than the renderer.
        if self.slow_frames == 2 {
            let rungs = (frame_ms / SLOW_FRAME_MS).log2().ceil() as usize;
            self.rung = self.rung.saturating_sub(rungs);
            self.patience = (self.patience * 2).min(240);
            self.slow_frames = 0;
        } else if self.fast_frames >= self.patience {
            self.rung = (self.rung + 1).min(LADDER.len() - 1);
            self.fast_frames = 0;
        }
    }
}
