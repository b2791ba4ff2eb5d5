wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{"username":"demo","password":"demo-password"}'

function done(summary)
  local e = summary.errors
  io.stderr:write(string.format("%d %d %d\n", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout))
end
