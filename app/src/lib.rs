//! Routes, components and server functions.
