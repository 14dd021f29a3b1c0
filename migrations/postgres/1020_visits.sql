-- How many of the hits are visits on the map, which the source itself never reported.
ALTER TABLE observations ADD COLUMN visits BIGINT NOT NULL DEFAULT 0;
