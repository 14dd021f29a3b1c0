//! Holds the libraries of services that are yet to arrive, so that shared dependencies are built once.
