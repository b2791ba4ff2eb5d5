-- +goose Up
-- The SQLite migrations explain the columns. The tables are locked in the order in which a login locks them.
ALTER TABLE hotpath_sessions ADD COLUMN user_id BIGINT;
ALTER TABLE hotpath_users ADD COLUMN is_active BOOLEAN NOT NULL DEFAULT TRUE;

UPDATE hotpath_sessions AS s SET user_id = u.id FROM hotpath_users AS u WHERE u.username = s.username AND s.credential IS NULL;
