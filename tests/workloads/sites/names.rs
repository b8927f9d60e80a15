#![no_std]
pub mod shop {
    #[inline(never)]
    pub fn price(count: u32) -> u32 {
        count.wrapping_mul(count) ^ 7
    }
}
