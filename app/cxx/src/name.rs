//! Identifiers and scopes as 32-bit hashes. Their text is read back from a file only for a message.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Name(pub u32);

/// Eight bytes at a time, since hashing is the scanner's inner loop.
const fn hash(mut text: &[u8]) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut state = text.len() as u64;
    while let Some((chunk, rest)) = text.split_first_chunk::<8>() {
        state = (state ^ u64::from_le_bytes(*chunk)).wrapping_mul(ODD).rotate_left(29);
        text = rest;
    }
    let tail = match (text.first_chunk::<4>(), text.last_chunk::<4>()) {
        (Some(low), Some(high)) => u32::from_le_bytes(*low) as u64 | (u32::from_le_bytes(*high) as u64) << 32,
        _ if text.is_empty() => 0,
        _ => (text[0] as u64) << 8 | (text[text.len() / 2] as u64) << 16 | (text[text.len() - 1] as u64) << 24,
    };
    let mixed = (state ^ tail).wrapping_mul(ODD);
    ((mixed ^ mixed >> 32).wrapping_mul(ODD) >> 32) as u32
}

impl Name {
    /// No name, and also the global namespace.
    pub const NONE: Name = Name(0);
    pub const CONSTRUCTOR: Name = Name::of(b"(constructor)");
    pub const DESTRUCTOR: Name = Name::of(b"(destructor)");
    pub const OPERATOR: Name = Name::of(b"(operator)");

    pub const fn of(text: &[u8]) -> Name {
        Name(hash(text))
    }

    /// The scope called `inner` within this one.
    pub const fn nest(self, inner: Name) -> Name {
        Name((self.0.rotate_left(13) ^ inner.0).wrapping_mul(0x9e37_79b1).rotate_left(7) ^ self.0)
    }

    /// The name under which a class's free operators, specialisations and instantiations are filed: code uses them
    /// without naming them.
    pub const fn companions(self) -> Name {
        Name::OPERATOR.nest(self)
    }
}

pub(crate) const fn is_word_byte(byte: u8) -> bool {
    const WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$' | 0x80..);
            byte += 1;
        }
        table
    };
    WORD[byte as usize]
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}
