//! The map's renderer, cameras and picking.
