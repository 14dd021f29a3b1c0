//! Addresses, prefixes, the Hilbert curve and the tile format.
