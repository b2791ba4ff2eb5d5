# Settings for `hotpath serve --config`, beside a Flask application and behind nginx.
# The database URL contains a password, so set it in the environment variable HOTPATH_DB.
server:
  addr: 127.0.0.1:8081
  admin-addr: 127.0.0.1:9081
  mode: release
  middlewares: [recovery, requestid, logger, metrics, secure, nocache]
  trusted-proxies: [127.0.0.1]
users:
  table: user
  username-column: username
  hash-column: password_hash
session:
  ttl: 12h
log:
  level: info
  output-paths: [stderr]
feature:
  profiling: false
