//! Making do with less once the GPU has run out of memory. It is the one rule for windows, pictures and bakes.
//!
//! Whatever allocation failed, the device is opened again, and everything on it is made within the new limits.

use crate::view::Quality;

/// The first shortage leaves room for a 1080p view, and each later one halves that.
const PAGES: [usize; 5] = [1536, 256, 128, 64, 32];

/// How often memory has run out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryBudget(usize);

impl MemoryBudget {
    /// Lowers the limits and says so, unless they are already the lowest.
    pub fn tighten(&mut self) -> Option<String> {
        let pages = PAGES.get(self.0 + 1)?;
        self.0 += 1;
        let quality = crate::base::schema::word(&self.quality(Quality::High));
        Some(format!(
            "the GPU is short of memory, so the detail is lowered to {pages} pages and {quality} quality at most"
        ))
    }

    /// The most pages that the cache may have.
    pub fn pages(self) -> usize {
        PAGES[self.0]
    }

    /// Each step down takes three quarters off the light map, and `low` drops the multisampled targets.
    pub fn quality(self, wanted: Quality) -> Quality {
        wanted.max(Quality::ALL[self.0.min(Quality::ALL.len() - 1)])
    }

    /// What is left of an image's largest side.
    pub fn share_of(self, side: usize) -> usize {
        side >> self.0
    }
}
