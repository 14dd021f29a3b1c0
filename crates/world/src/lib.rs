//! The base map, observations and the tiles drawn from them.
