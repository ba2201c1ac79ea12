-- Open periods have another stored form, so every lane is tracked again from its start.
DELETE FROM open_period;
DELETE FROM checkpoint;
INSERT INTO stale_lane (lane_id, earliest, version, news) SELECT id, -9223372036854775808, 1, 0 FROM lane WHERE true
ON CONFLICT DO UPDATE SET earliest = excluded.earliest, version = version + 1;

-- A period that the new rules don't find again would queue nothing.
UPDATE issue_status SET stale = 1 WHERE stale = 0;
