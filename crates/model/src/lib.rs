//! Ids, requests, replies and events that cross the wire.
