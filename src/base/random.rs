//! Random numbers as a function of a seed and a place, so that order and threads cannot change them.

/// Mixes two numbers into 32 well-spread bits.
#[inline(always)]
pub fn hash(a: u32, b: u32) -> u32 {
    let x = a.wrapping_mul(0x9E37_79B1) ^ b.wrapping_add(0x632B_E5AB).wrapping_mul(0x85EB_CA77);
    let x = (x ^ x >> 16).wrapping_mul(0x7FEB_352D);
    let x = (x ^ x >> 15).wrapping_mul(0x846C_A68B);
    x ^ x >> 16
}

/// A hash as a number from 0 to 1.
#[inline(always)]
pub fn unit(hash: u32) -> f32 {
    (hash >> 8) as i32 as f32 / 16_777_216.0
}

/// Folds a user's seed into 32 bits.
pub fn fold(seed: u64) -> u32 {
    hash(seed as u32, (seed >> 32) as u32)
}
