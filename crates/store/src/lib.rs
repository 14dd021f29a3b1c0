//! SQLite and PostgreSQL behind one interface, with jobs and the event log.
