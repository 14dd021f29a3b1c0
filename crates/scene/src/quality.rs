//! Lets frame time choose how much to draw while the camera moves.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quality {
    /// Drawn pixels to a device pixel, along each axis.
    pub resolution: f64,
    /// The share of the relief that is drawn, tallest first. Buildings are always drawn.
    pub relief: f64,
    /// Antialiasing and bloom.
    pub polished: bool,
}

const fn rough(resolution: f64, relief: f64) -> Quality {
    Quality { resolution, relief, polished: false }
}

/// Each rung costs about twice the one before.
const LADDER: [Quality; 6] = [
    rough(0.3, 0.05),
    rough(0.4, 0.12),
    rough(0.55, 0.3),
    rough(0.75, 0.6),
    Quality::FULL,
    Quality::BEST,
];
const SLOW_FRAME_MS: f64 = 40.0;
/// Keeping up with a 60 Hz display.
const FAST_FRAME_MS: f64 = 19.0;

impl Quality {
    /// What a resting view gets, however long it takes.
    pub const BEST: Self = Self { resolution: 1.0, relief: 1.0, polished: true };
    /// Everything, at full resolution, without the finishing pass.
    pub const FULL: Self = rough(1.0, 1.0);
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
